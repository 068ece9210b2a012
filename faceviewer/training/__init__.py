"""Fit a face model, and calibrate the matchers' thresholds under it."""
