"""Files in and out: scans, databases, landmarks and exports."""

from faceviewer.io.failures import ScanReadError
from faceviewer.io.finding import find_scans
from faceviewer.io.reading import SCAN_SUFFIXES, read_scan, side_files

__all__ = ["SCAN_SUFFIXES", "ScanReadError", "find_scans", "read_scan", "side_files"]
