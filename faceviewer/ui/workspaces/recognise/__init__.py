"""The Recognise workspace: compare the open scan with a candidate, and edit the gallery."""
