"""The `icp` matcher beside small_gicp, on one core, with the same points, probes and start."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from pykdtree.kdtree import KDTree

import faceviewer as fv
from benchmarks.data import arguments, real_frames, suite
from benchmarks.naming import shots_of
from benchmarks.real_frames import ARCHIVE
from benchmarks.report import share, table
from faceviewer.core.geometry import apply
from faceviewer.core.threads import one_thread
from faceviewer.matching import icp
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import Template
from faceviewer.matching.projective_icp import CONVERGED_MM, MAX_ITERATIONS

SETTINGS = fv.Settings(matcher="icp")
MAX_PAIRS, QUICK_PAIRS, REACH_MM = 4000, 300, 10.0
HEADER = ("Scans", "Method", "Pairs a second", "Our rate over it", "Rank-1")
Search = Callable[[Template], tuple[np.ndarray, float]]  # distances, and the seconds that count


def ours(gallery: Sequence[Template]) -> Search:
    compare = get_matcher(SETTINGS).prepare((gallery, []), ([], []))
    compare(gallery[0])  # compiles

    def search(probe: Template) -> tuple[np.ndarray, float]:
        start = time.process_time()
        return compare(probe).distances, time.process_time() - start

    return search


def peer(method: str, gallery: Sequence[Template]) -> Search:
    """Only its aligning is timed, not its trees, its normals or the median that it is ranked by."""
    import small_gicp

    targets = []
    for template in gallery:
        points = np.dstack([icp.TARGET_CELLS, template["target"]])[np.isfinite(template["target"])]
        cloud = small_gicp.PointCloud(points)
        small_gicp.estimate_normals(cloud, tree := small_gicp.KdTree(cloud))
        targets.append((cloud, tree, KDTree(points)))
    options = {"max_correspondence_distance": REACH_MM, "max_iterations": MAX_ITERATIONS}
    options |= {"registration_type": method, "translation_epsilon": CONVERGED_MM}

    def search(probe: Template) -> tuple[np.ndarray, float]:
        moving = probe["moving"].astype(float)
        source, start = small_gicp.PointCloud(moving), time.process_time()
        found = [small_gicp.align(cloud, source, tree, **options) for cloud, tree, _ in targets]
        seconds = time.process_time() - start
        left_mm = [
            np.median(lookup.query(apply(each.T_target_source, moving))[0])
            for each, (*_, lookup) in zip(found, targets, strict=True)
        ]
        return np.array(left_mm), seconds

    return search


METHODS = {
    "`icp`": ours,
    "small_gicp, point to point": partial(peer, "ICP"),
    "small_gicp, point to plane": partial(peer, "PLANE_ICP"),
}


def rows(label: str, folder: Path, max_pairs: int) -> Iterator[list[str]]:
    """Search with a seeded draw of the probes. One that failed is a miss for every method."""
    shots = shots_of(folder, SETTINGS)
    gallery = [shot for shot in shots if shot.is_enrolled and shot.template]
    probes = [shot for shot in shots if not shot.is_enrolled]
    drawn = np.random.default_rng(0).permutation(len(probes))[: max_pairs // len(gallery)]
    searches = [prepare([shot.template for shot in gallery]) for prepare in METHODS.values()]
    hits, seconds, pairs = np.zeros((len(searches), len(drawn)), bool), np.zeros(len(searches)), 0
    with one_thread():
        for place, probe in enumerate(probes[index] for index in drawn):
            for method, search in enumerate(searches if probe.template else ()):
                distances, spent = search(probe.template)
                hits[method, place] = gallery[distances.argmin()].subject == probe.subject
                seconds[method] += spent
            pairs += len(gallery) * bool(probe.template)
    for name, right, spent in zip(METHODS, hits, seconds, strict=True):
        yield [label, name, f"{pairs / spent:,.0f}", f"{spent / seconds[0]:.1f}", share(right)]


def main() -> None:
    options = arguments(__doc__).parse_args()
    folders = {"Real people": real_frames(options.data)} if ARCHIVE.exists() else {}
    folders["Simulated gavab"] = suite(options.data, "gavab", subjects=8 if options.quick else None)
    pairs = QUICK_PAIRS if options.quick else MAX_PAIRS
    found = (row for label, folder in folders.items() for row in rows(label, folder, pairs))
    table("ICP on one core. The target is twice the peer's rate, at its rank-1", HEADER, found)


if __name__ == "__main__":
    main()
