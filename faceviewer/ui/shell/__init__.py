"""The main window, its menus, and start-up."""
