"""A study laid out as pages, each a chart and its table."""

from __future__ import annotations

from dataclasses import dataclass, replace

from faceviewer.evaluation import charts, tables
from faceviewer.evaluation.operating_point import OperatingPoint, starting_point
from faceviewer.evaluation.paired import SUCCESSES
from faceviewer.evaluation.results import TITLES
from faceviewer.evaluation.study import Study


@dataclass(frozen=True)
class Page:
    chart: charts.Chart | None
    table: tables.Table
    point: OperatingPoint | None = None


def page_at(point: OperatingPoint, histogram: charts.Chart) -> Page:
    """Return the page of an evaluation's histogram, at a threshold."""
    return Page(replace(histogram, threshold=point.threshold), tables.threshold_table(point), point)


def pages_of(study: Study) -> dict[str, dict[str, Page]]:
    """Return, for each view, its pages by their titles."""
    families = {name.replace("matchers", "Matchers"): runs for name, runs in study.families.items()}
    results = {name: tables.comparison_table(runs) for name, runs in families.items()}
    pages = {
        view: {name: Page(draw(runs), results[name]) for name, runs in families.items()}
        for view, draw in charts.CURVE_CHARTS.items()
    }
    pages["distances"] = {}
    for point in map(starting_point, study.matchers):
        histogram = charts.histogram_chart(point.evaluation, point)
        pages["distances"][point.evaluation.label] = page_at(point, histogram)
    tested = (TITLES[figure] for figure in SUCCESSES)
    paired = (Page(None, table) for table in tables.paired_tables(study))
    pages["paired"] = dict(zip(tested, paired, strict=False))
    swept = (
        Page(c, table) for table in tables.sweep_tables(study) for c in charts.sweep_charts(study)
    )
    pages["sweep"] = dict(zip((TITLES[f] for f in charts.SWEPT_FIGURES), swept, strict=False))
    factors = zip(charts.factor_charts(study), tables.factor_tables(study), strict=True)
    pages["factors"] = {table.title: Page(chart, table) for chart, table in factors}
    pages["database"] = {} if study.source else {"Profile": Page(None, tables.profile_table(study))}
    variances = tables.variance_table(study)
    for chart in map(charts.variance_chart, study.variance):
        pages["database"][chart.title] = Page(chart, variances)
    if study.baseline is not None:
        runs = [study.baseline]
        difficulty = Page(charts.cmc_chart(runs), tables.comparison_table(runs))
        pages["database"]["Difficulty"] = difficulty
    return pages
