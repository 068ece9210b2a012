"""Inspect, Recognise, Evaluate and Present. None imports another."""
