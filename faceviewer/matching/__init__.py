"""Compare faces: one module a matcher, and the decision to name someone."""
