"""The 3-D view: a `Viewport` draws one `Scene` in each of its panes, layer by layer."""
