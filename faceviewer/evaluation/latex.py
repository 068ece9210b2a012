"""A table as LaTeX, for the booktabs package."""

from __future__ import annotations

import re
from collections.abc import Iterable

from faceviewer.evaluation.tables import TOO_FEW, Table, on_two_lines

MAX_ROWS_ON_A_PAGE = 40
_ESCAPES = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | dict.fromkeys(map(chr, [*range(32), *range(127, 160)]), " ")
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)
# After the end of a row, [ and * would be options; and these doubled marks would join into one.
_NEEDS_A_BREAK = re.compile(r"^(?=\s*[\[*])|(?<=([-,']))(?=\1)")


def latex_of(table: Table) -> str:
    """Return a `tabular`, or a `longtable` if it needs pages. Intervals stand under figures."""
    columns, body = range(len(table.header)), []
    for row in table.rows:
        body.append(_line(escaped(row.text(column)) for column in columns))
        if any(intervals := [row.interval(column).replace("–", "--") for column in columns]):
            body.append(_line(text and rf"{{\scriptsize {text}}}" for text in intervals))
    is_long = len(body) > MAX_ROWS_ON_A_PAGE
    kind = "longtable" if is_long else "tabular"
    sides = ["l" if table.is_text(column) else "r" for column in columns]
    titles = (r"\\".join(map(escaped, on_two_lines(title))) for title in table.header)
    header = (rf"\shortstack[{side}]{{{title}}}" for side, title in zip(sides, titles, strict=True))
    remarks = [
        table.title,
        r"Needs \usepackage{booktabs" + ",longtable" * is_long + "}",
        table.note,
        f"{TOO_FEW} Too few trials for this figure." * any(row.too_few for row in table.rows),
    ]
    lines = [
        *("% " + " ".join(remark.split()) for remark in remarks if remark),
        rf"\begin{{{kind}}}{{{''.join(sides)}}}",
        r"\toprule",
        _line(header),
        r"\midrule" + r"\endhead" * is_long,
        *body,
        r"\bottomrule",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def escaped(text: str) -> str:
    """Return LaTeX that prints `text` as it is."""
    return _NEEDS_A_BREAK.sub("{}", text.translate(_ESCAPES))


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
