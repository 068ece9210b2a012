"""The Present workspace: recognition step by step, for an audience."""
