"""A study laid out as pages, each a chart and its table."""

from __future__ import annotations

from dataclasses import dataclass

from faceviewer.evaluation import charts, tables
from faceviewer.evaluation.study import Study


@dataclass(frozen=True)
class Page:
    chart: charts.Chart | None
    table: tables.Table


def pages_of(study: Study) -> dict[str, dict[str, Page]]:
    """Return, for each view, its pages by their titles."""
    families = {name.replace("matchers", "Matchers"): runs for name, runs in study.families.items()}
    results = {name: tables.comparison_table(runs) for name, runs in families.items()}
    pages = {
        view: {name: Page(draw(runs), results[name]) for name, runs in families.items()}
        for view, draw in charts.CURVE_CHARTS.items()
    }
    whole = tables.comparison_table(study.matchers)
    pages["distances"] = {r.label: Page(charts.histogram_chart(r), whole) for r in study.matchers}
    factors = zip(charts.factor_charts(study), tables.factor_tables(study), strict=True)
    pages["factors"] = {table.title: Page(chart, table) for chart, table in factors}
    pages["database"] = {"Profile": Page(None, tables.profile_table(study))}
    variances = tables.variance_table(study)
    for chart in map(charts.variance_chart, study.variance):
        pages["database"][chart.title] = Page(chart, variances)
    if study.baseline is not None:
        runs = [study.baseline]
        difficulty = Page(charts.cmc_chart(runs), tables.comparison_table(runs))
        pages["database"]["Difficulty"] = difficulty
    return pages
