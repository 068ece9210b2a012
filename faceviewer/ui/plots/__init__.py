"""Interactive plots, in the colours of the theme."""
