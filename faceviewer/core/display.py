"""How a result shows itself in a notebook without knowing how it is drawn."""

from __future__ import annotations

from pkgutil import resolve_name

# Named, as the registry's methods are: the layers that make results load no drawing code.
RENDERER = "faceviewer.figures.notebook:render"


def html_of(result: object) -> str:
    """Return a picture and a table, for a result's `_repr_html_`."""
    return resolve_name(RENDERER)(result)
