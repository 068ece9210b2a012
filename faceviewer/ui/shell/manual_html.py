"""Turns a page of the manual into the HTML that Qt's rich text can lay out."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from faceviewer.ui.widgets.theme import Colours

STYLE = """
body {{ color: {c.text}; }}
p, li {{ line-height: 132%; }}
p {{ margin-top: 0; margin-bottom: 12px; }}
li {{ margin-bottom: 4px; }}
h1, h2, h3, h4 {{ font-weight: 600; margin-top: 24px; margin-bottom: 10px; }}
h1 {{ margin-top: 0; margin-bottom: 16px; }}
a {{ color: {c.accent}; text-decoration: none; }}
code, kbd, pre {{ font-family: "{monospace}"; font-size: 13px; }}
code, kbd {{ background-color: {c.raised}; }}
pre {{ white-space: pre-wrap; margin: 0; font-size: 12px; }}
strong {{ font-weight: 600; }}
table {{ border-collapse: collapse; margin-top: 8px; margin-bottom: 14px; }}
th, td {{ padding: 6px 12px 6px 2px; border-bottom: 1px solid {c.border}; font-size: 13px; }}
th {{ color: {c.muted}; font-weight: 600; text-align: left; }}
td.code {{ background-color: {c.raised}; padding: 10px 12px; border-bottom: none; }}
p.picture {{ line-height: 100%; margin-top: 4px; margin-bottom: 6px; }}
p.caption {{ color: {c.muted}; font-size: 12px; margin-bottom: 16px; }}
"""


def style_sheet(colours: Colours, monospace: str) -> str:
    return STYLE.format(c=colours, monospace=monospace)


def html_of(page: Path) -> str:
    """Render a page. Headings get GitHub's anchors; a link that leads off the manual is text."""
    from markdown_it import MarkdownIt

    html = MarkdownIt("commonmark").enable("table").render(page.read_text(encoding="utf-8"))
    uses = Counter[str]()

    def heading(found: re.Match[str]) -> str:
        words = re.sub(r"<[^>]*>|&\w+;", "", found[2]).lower()
        name = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        uses[name] += 1
        name += f"-{uses[name] - 1}" * (uses[name] > 1)
        return f'<h{found[1]}><a name="{name}"></a>{found[2]}</h{found[1]}>'

    def link(found: re.Match[str]) -> str:
        address, text = urlsplit(found[1]), found[2]
        if address.scheme or address.netloc:
            return text if text == found[1] else f"{text} ({found[1]})"
        is_page = address.path.endswith(".md") and (page.parent / address.path).is_file()
        return found[0] if is_page or not address.path else text

    html = re.sub(r"<h([1-6])>(.*?)</h\1>", heading, html)
    html = re.sub(r'(?s)<a href="([^"]*)"[^>]*>(.*?)</a>', link, html)
    html = re.sub(
        r'<p>(<img src="[^"]*" alt="([^"]*)"[^>]*>)</p>',
        r'<p class="picture">\1</p><p class="caption">\2</p>',
        html,
    )
    # Qt pads and shades only the cells of a table.
    html = re.sub(
        r"(?s)<pre><code[^>]*>(.*?)\n?</code></pre>",
        r'<table><tr><td class="code"><pre>\1</pre></td></tr></table>',
        html,
    )
    return "<body>" + html.replace("<table>", '<table width="100%">') + "</body>"
