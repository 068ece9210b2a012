"""The morphable face model and its grid: using it, and sampling faces from it."""
