"""Results as HTML for a notebook: a picture and a table. `core.display` leads here."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from functools import singledispatch

from jinja2 import Environment

from faceviewer.analysis.stages import Analysis
from faceviewer.evaluation.charts import cmc_chart, histogram_chart
from faceviewer.evaluation.drawing import draw
from faceviewer.evaluation.results import Evaluation
from faceviewer.evaluation.tables import TOO_FEW, comparison_table
from faceviewer.figures.analysis import draw_analysis
from faceviewer.figures.comparison import draw_comparison
from faceviewer.pipeline.comparing import SIGN, ScanComparison

# The classes keep MathJax from reading a name with dollars in it as a formula.
PAGE = Environment(autoescape=True).from_string("""\
<div class="tex2jax_ignore mathjax_ignore">
<p><strong>{{ title }}</strong></p>
{% for about, png in pictures %}\
<img alt="{{ about }}" src="data:image/png;base64,{{ png }}" style="max-width: 100%; \
max-height: {{ height }}px">
{% endfor %}\
<table>
{% for name, value in rows %}\
<tr><th style="text-align: left">{{ name }}</th><td style="text-align: left">{{ value }}</td></tr>
{% endfor %}\
</table>
{% for note in notes %}<p><small>{{ note }}</small></p>
{% endfor %}\
</div>""")


@singledispatch
def render(result: object) -> str:
    raise TypeError(f"A {type(result).__name__} has no picture.")


@render.register
def _analysis(analysis: Analysis) -> str:
    scan, registration = analysis.scan, analysis.registration
    rows = [("Status", analysis.status.value), ("Points", f"{len(scan.points):,}")]
    if registration:
        angles = zip(("xz", "yz", "xy"), registration.angles_deg, strict=True)
        found = [keypoint for keypoint in analysis.keypoints if keypoint.position_mm is not None]
        inferred = sum(keypoint.inferred for keypoint in found)
        rows += [
            ("Confidence", f"{registration.confidence.score:.0%}"),
            ("Nose tip", ", ".join(f"{value:.5g}" for value in registration.nose_tip)),
            ("Units", registration.units or "unknown, so the size was fitted"),
            ("Turned by", ", ".join(f"{plane} {angle:+z.1f}°" for plane, angle in angles)),
            ("Keypoints", f"{len(found)} of 9" + f", {inferred} inferred" * bool(inferred)),
        ]
    rows += [(p.cause.value, f"{p.message} {p.advice}") for p in analysis.problems]
    pictures = {"The scan at each stage": draw_analysis(analysis)}
    return _page(f"Analysis of {_name(analysis)}", pictures, rows)


@render.register
def _evaluation(run: Evaluation) -> str:
    table = comparison_table([run])
    (row,) = table.rows
    rows = [
        (title, row.text(column) + f" ({row.interval(column)})" * bool(row.interval(column)))
        for column, title in enumerate(table.header)
    ]
    charts = (cmc_chart([run]), histogram_chart(run))
    pictures = {chart.title: draw(chart, ["png"])["png"] for chart in charts if chart.series}
    key = "In brackets: 95% intervals." + f" {TOO_FEW} Too few trials." * bool(row.too_few)
    title = f"Evaluation of {len(run.probes):,} probes against {len(run.people):,} people"
    return _page(title, pictures, rows, [key, *run.notes])


@render.register
def _comparison(both: ScanComparison) -> str:
    pictures, notes = {}, both.notes
    if found := both.difference:
        (png,) = draw_comparison(found, [found.section("x"), found.section("y")])
        pictures, notes = {"Both faces, their distance and two sections": png}, [SIGN, *notes]
    rows = [("A", _name(both.a)), ("B", _name(both.b)), ("Matcher", both.a.settings.matcher)]
    return _page(str(both.verdict), pictures, [*rows, *both.measures], notes, height=580)


def _name(analysis: Analysis) -> str:
    source = analysis.scan.source
    return "/".join(source.parts[-2:]) if source else "a scan with no file"


def _page(
    title: str,
    pictures: dict[str, bytes],
    rows: Iterable[tuple[str, str]],
    notes: Sequence[str] = (),
    height: int = 310,
) -> str:
    encoded = [(about, base64.b64encode(png).decode()) for about, png in pictures.items()]
    return PAGE.render(title=title, pictures=encoded, rows=rows, notes=notes, height=height)
