"""A simulated face scanner, with ground truth. See docs/benchmarks.md."""
