"""The window's speed and memory. Each measure runs in a fresh process with its own settings."""
