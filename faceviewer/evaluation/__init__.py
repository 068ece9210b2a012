"""Recognition experiments: protocols, curves, factors and reports."""
