"""Pictures of results that need no window: for files and notebooks."""
