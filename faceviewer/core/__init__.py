"""What every layer shares: scans, settings, corrections, problems, errors and geometry."""
