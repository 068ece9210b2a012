"""Widgets and dialogs that are given the gallery_state, and that several workspaces show."""
