"""The command that finds the manual where there is no window to show it."""

from faceviewer.cli.output import show_table
from faceviewer.core.manual import manual_pages


def manual() -> None:
    show_table(["Page", "File"], ([page.title, str(page.path)] for page in manual_pages()))
