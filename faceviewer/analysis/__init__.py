"""From a `Scan` to its `Analysis`, and to the `Face` that is matched."""
