"""A study laid out as the workspace's pages. It touches no widget, so it runs in the job."""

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
    curves = {
        "cmc": charts.cmc_chart,
        "roc": charts.roc_chart,
        "det": charts.det_chart,
        "open_set": charts.open_set_chart,
    }
    pages = {
        view: {name: Page(draw(runs), results[name]) for name, runs in families.items()}
        for view, draw in curves.items()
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
        baseline = [study.baseline]
        pages["database"]["Difficulty"] = Page(
            charts.cmc_chart(baseline), tables.comparison_table(baseline)
        )
    return pages
