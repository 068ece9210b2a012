"""What is kept on disk beside galleries: the cache, corrections and settings files."""
