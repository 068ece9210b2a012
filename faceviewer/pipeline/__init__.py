"""The one way from a source to a `Face`, and running it for many on an executor."""
