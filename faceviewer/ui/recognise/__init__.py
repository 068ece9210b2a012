"""The gallery in the window: the match panel, and the Recognise workspace."""
