"""What the user has open, and the one way in which it is kept up to date."""
