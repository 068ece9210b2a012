"""The theme, and small building blocks that know nothing of the state."""
