"""Inspect, register and recognise 3-D face scans."""
