"""The paper's subject-specific descriptors (SSD), at its keypoints or at fixed places."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.geometry import apply
from faceviewer.features.regions import disc_samples
from faceviewer.matching.explanation import Explanation, explanation_of
from faceviewer.matching.kfa import fit_fisher_space
from faceviewer.matching.matcher import (
    Comparator,
    LabelledTemplates,
    Matcher,
    Scores,
    Template,
    mean_of_known,
    stacked,
)
from faceviewer.matching.region_model import RegionModel, usual_keypoints
from faceviewer.model.face_model import FaceModel

CLASSIFIERS = ("Euclidean", "Manhattan", "Cosine", "Mahalanobis cosine")
REGIONS = tuple(f"R{number}" for number in range(1, 10))
MIRRORED_REGIONS = (0, 5, 4, 3, 2, 1, 8, 7, 6)  # each region's mirror image
MAX_TRAINING_SAMPLES = 3000  # KFA's time grows with the cube of this
JITTERED_COPIES, VARIED_COPIES = 8, 12  # of each training scan, at most
# Under `expression_training` the bridge counts most and the lip least, and regions that agree
# outweigh those that do not: they are pooled by a power mean.
REGION_WEIGHTS, POOLING_POWER = np.array([1, 1, 2.25, 4, 2.25, 1, 0.36, 0.36, 0.36]), -3.0
GROUND_MM = np.float32(100)  # makes depths positive, like the paper's grey levels
OWN_SHARE = 0.7  # of a steadied keypoint's offset from the usual place
MIN_MEASURED_SHARE = 0.3  # of a region that the model completes
JITTER = (0.7, 0.7, 0.3, 0.03, 0.03)  # mm along x, y and z; radians about y and x
# c1 to c9 on the mean face: the tip, the wings and flanks of the nose, its bridge, the upper lip.
FIXED_KEYPOINTS_MM = np.array(
    [(0, 0), (24, 0), (20, 20), (0, 30), (-20, 20), (-24, 0), (-15, -15), (0, -19), (15, -15)],
    float,
)


class SsdMatcher(Matcher):
    """Kernel Fisher Analysis of nine regions about the nose, and a vote of four classifiers.

    A region is a disc of the depth image about a keypoint. Each classifier is a nearest-neighbour
    rule under one metric, on distances that are normalised and averaged over the regions.
    The settings `measured_cells`, `steady_keypoints` and `expression_training` repair the method.
    """

    version = 3
    trains = True

    def centres_mm(self, face: Face) -> np.ndarray:
        """Return the regions' (x, y), of shape (9, 2); NaN for a missing keypoint.

        A steadied keypoint is averaged with its mirror image, and drawn towards the usual place.
        """
        found, usual = face.keypoints_mm[:, :2], self.usual_centres_mm
        if not self.settings.repairs("steady_keypoints"):
            return found
        offsets = np.array([found, found[list(MIRRORED_REGIONS)] * (-1, 1)]) - usual
        return usual + OWN_SHARE * np.nan_to_num(mean_of_known(offsets, axis=0), posinf=0)

    @property
    def usual_centres_mm(self) -> np.ndarray:
        return usual_keypoints(self.model, self.settings.iso_depth_mm)

    @cached_property
    def region_models(self) -> list[RegionModel]:
        return _region_models(self.model, self.usual_centres_mm.tobytes(), self.radii_mm)

    @property
    def radii_mm(self) -> tuple[float, ...]:
        return self.settings.centre_radius_mm, *[self.settings.petal_radius_mm] * 8

    @property
    def variant(self) -> str:
        trained = "-expressions" * self.settings.repairs("expression_training")
        return f"{self.name}-{self.settings.kernel}{trained}"

    def measure(self, face: Face) -> Template:
        depth, leaves_out = face.depth, self.settings.repairs("measured_cells")
        z_mm = np.where(depth.measured, depth.z_mm, np.nan) if leaves_out else depth.z_mm
        squares = [
            depth.sample(centre + disc_samples(index + 1, face.radii_mm[min(index, 1)])[0], z_mm)
            for index, centre in enumerate(self.centres_mm(face))
        ]
        template = {}
        for index, (name, mirrored) in enumerate(zip(REGIONS, MIRRORED_REGIONS, strict=True)):
            square = np.where(np.isnan(squares[index]), squares[mirrored][:, ::-1], squares[index])
            missing = np.isnan(square)
            if missing.mean() >= (1 - MIN_MEASURED_SHARE if leaves_out else 0.5):
                square = np.full_like(square, np.nan)
            elif leaves_out:
                square = self.region_models[index].completed(square)
            else:
                square = square[
                    tuple(ndimage.distance_transform_edt(missing, return_indices=True)[1])
                ]
            template[name] = square.astype(np.float16)
        if all(np.isnan(square).all() for square in template.values()):
            raise CannotMatchError("None of the nine regions lies on the scan.")
        return template | {"noise_mm": np.array(face.sensor.noise_mm, np.float32)}

    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        if len(set(training[1])) < 2:
            raise CannotMatchError(
                "KFA learns what tells people apart, so it needs at least two. "
                "Enrol someone else, or use the fused matcher."
            )
        if len(training[0]) > MAX_TRAINING_SAMPLES:
            raise CannotMatchError(
                f"KFA can learn from at most {MAX_TRAINING_SAMPLES:,} scans. "
                "Give a smaller training set, or use the fused matcher."
            )
        regions = [_RegionSpace(n, gallery[0], training, self) for n in range(1, 10)]
        is_robust = self.settings.repairs("expression_training")

        def compare(probe: Template) -> Scores:
            distances = np.array([region.distances(probe) for region in regions])
            return vote(pool(distances, is_robust), gallery[1])

        return compare

    def without(self, scores: Scores, skip: np.ndarray, subjects: Sequence[str]) -> Scores:
        parts = {name: np.where(skip, np.inf, row) for name, row in scores.parts.items()}
        return vote(parts, subjects)

    def explain(self, probe: Face, enrolled: Face) -> Explanation:
        """Each region is laid keypoint on keypoint, as the descriptors compare them."""
        xy = probe.depth.points_mm[..., :2]
        layers, areas = [], {}
        centres = zip(REGIONS, self.centres_mm(probe), self.centres_mm(enrolled), strict=True)
        for name, ours, theirs in centres:
            radius = probe.radii_mm[int(name != "R1")]
            residuals = probe.depth.z_mm - enrolled.depth.sample(xy - ours + theirs)
            layers.append(np.where(np.linalg.norm(xy - ours, axis=2) <= radius, residuals, np.nan))
            areas[name] = (*ours, radius, radius)
        return explanation_of(probe, mean_of_known(np.array(layers), axis=0), areas)


class FixedSsdMatcher(SsdMatcher):
    """SSD with its regions at fixed vertices of the fitted model, in place of the keypoints."""

    @property
    def usual_centres_mm(self) -> np.ndarray:
        return FIXED_KEYPOINTS_MM

    def centres_mm(self, face: Face) -> np.ndarray:
        distances = np.linalg.norm(self.model.mean_mm[:, None, :2] - FIXED_KEYPOINTS_MM, axis=2)
        places = self.model.shape(face.coefficients)[distances.argmin(axis=0)]
        return apply(face.from_model, places)[:, :2]


@lru_cache(maxsize=4)
def _region_models(
    model: FaceModel, centres: bytes, radii_mm: tuple[float, ...]
) -> list[RegionModel]:
    places = zip(np.frombuffer(centres).reshape(-1, 2), radii_mm, strict=True)
    return [RegionModel(model, number, *place) for number, place in enumerate(places, 1)]


class _RegionSpace:
    """One region's Fisher space, and the gallery's descriptors in it."""

    def __init__(
        self,
        number: int,
        gallery: Sequence[Template],
        training: LabelledTemplates,
        matcher: SsdMatcher,
    ) -> None:
        self._name, self._count = REGIONS[number - 1], len(gallery)
        settings = matcher.settings
        offsets, self._disc = disc_samples(number, matcher.radii_mm[number - 1])
        self._weights: np.ndarray | float = 1.0
        if settings.repairs("measured_cells"):
            self._weights = matcher.region_models[number - 1].weights[self._disc]
        squares = stacked(training[0], self._name)
        found = np.isfinite(squares[:, 0, 0])
        people, classes = np.unique(np.array(training[1])[found], return_inverse=True)
        self._space = None
        if len(people) < 2:
            return
        room = MAX_TRAINING_SAMPLES // len(classes)
        if settings.repairs("expression_training"):
            varied = matcher.region_models[number - 1].varied(
                squares[found], min(VARIED_COPIES, room), stacked(training[0], "noise_mm")[found]
            )
        else:
            varied = _jittered(squares[found], offsets, min(JITTERED_COPIES, room))
        samples = self._vectors(np.concatenate(varied))
        self._space = fit_fisher_space(samples, np.tile(classes, len(varied)), settings)
        self._std = self._space.project(samples).std(axis=0) + 1e-9
        self._enrolled = self._space.project(self._vectors(stacked(gallery, self._name)))

    def _vectors(self, squares: np.ndarray) -> np.ndarray:
        return squares[:, self._disc].astype(np.float32) * self._weights + GROUND_MM

    def distances(self, probe: Template) -> np.ndarray:
        """Return each classifier's distances (4, G) over their mean; NaN for a missing region."""
        if self._space is None:
            return np.full((len(CLASSIFIERS), self._count), np.nan)
        ours = self._space.project(self._vectors(probe[self._name][None]))
        rows = [cdist(ours, self._enrolled, kind) for kind in ("euclidean", "cityblock", "cosine")]
        rows.append(cdist(ours / self._std, self._enrolled / self._std, "cosine"))
        distances = np.concatenate(rows)
        return distances / (mean_of_known(distances, axis=1)[:, None] + 1e-12)


def _jittered(squares: np.ndarray, offsets_mm: np.ndarray, copies: int) -> np.ndarray:
    """Return the squares, and copies moved as registration might err, (copies, N, n, n).

    With one scan a person there is no within-class scatter; the copies supply it.
    """
    motions = np.random.default_rng(0).normal(0, JITTER, (copies, len(squares), len(JITTER)))
    motions[0] = 0
    down, across = np.gradient(squares, offsets_mm[0, 1, 0] - offsets_mm[0, 0, 0], axis=(1, 2))
    jacobian = np.array(np.broadcast_arrays(across, down, 1, *offsets_mm.transpose(2, 0, 1)))
    return (squares + np.einsum("cnk,knij->cnij", motions, jacobian)).astype(np.float32)


def pool(distances: np.ndarray, is_robust: bool = False) -> dict[str, np.ndarray]:
    """Average distances (regions, classifiers, G) for each classifier, and for each region."""
    names = [*(f"classifier/{name}" for name in CLASSIFIERS), *(f"region/{r}" for r in REGIONS)]
    by_classifier = _power_mean(distances) if is_robust else mean_of_known(distances, axis=0)
    rows = [*by_classifier, *mean_of_known(distances, axis=1)]
    return dict(zip(names, rows, strict=True))


def _power_mean(distances: np.ndarray) -> np.ndarray:
    weights = REGION_WEIGHTS[:, None, None] * np.isfinite(distances)
    sums = (weights * np.fmax(distances, 1e-6) ** POOLING_POWER).sum(axis=0)
    with np.errstate(divide="ignore"):
        return (sums / np.maximum(weights.sum(axis=0), 1e-9)) ** (1 / POOLING_POWER)


def vote(parts: dict[str, np.ndarray], subjects: Sequence[str]) -> Scores:
    """Fuse the classifiers by the mean rule, and put the winner of a majority vote first."""
    by_classifier = np.array([parts[f"classifier/{name}"] for name in CLASSIFIERS])
    pooled = by_classifier.mean(axis=0)
    if np.isinf(pooled).all():
        return Scores(pooled, parts)
    votes = {
        name: subjects[row.argmin()] for name, row in zip(CLASSIFIERS, by_classifier, strict=True)
    }
    leader, count = Counter(votes.values()).most_common(1)[0]
    majority = leader if count > len(CLASSIFIERS) / 2 else None
    if majority is not None and subjects[pooled.argmin()] != majority:
        own = np.flatnonzero(np.array(subjects) == majority)
        pooled[own[pooled[own].argmin()]] = 0.999 * pooled.min()
    return Scores(pooled, parts, votes, majority)
