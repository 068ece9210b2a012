from dataclasses import replace

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.analysis.disturb import Disturbance, disturb
from faceviewer.analysis.residuals import Use, fit_residuals, fit_use
from faceviewer.core.geometry import apply
from faceviewer.model.grid import GRID
from faceviewer.model.synthetic import synthetic_scan


@pytest.fixture(scope="module")
def bare():
    return fv.analyse(synthetic_scan(3, yaw_deg=15))


@pytest.mark.parametrize("offset_mm", [-1.5, 0, 1.5])
def test_a_residual_is_the_signed_distance_along_the_normal(bare, offset_mm):
    shape = bare.registration.from_model(bare.registration.fit.shape_mm)
    residuals = fit_residuals(bare.registration, shape + offset_mm * GRID.normals(shape))
    assert np.percentile(np.abs(residuals - offset_mm), 90) < 0.1


def test_what_the_model_does_not_reach_has_no_residual(bare):
    hair_and_wall = np.array([[0, 125, -45.0], [0, 0, -900]])
    assert np.isnan(fit_residuals(bare.registration, hair_and_wall)).all()
    assert (fit_use(bare.registration, hair_and_wall) == Use.BEYOND).all()
    assert (fit_use(replace(bare.registration, fit=None), np.zeros((1, 3))) == Use.BEYOND).all()


def test_a_hand_is_ignored_and_the_skin_is_used(bare):
    covered = disturb(bare, Disturbance(cover="mouth"))
    registration = fv.analyse(covered.scan).registration
    use = fit_use(registration, apply(registration.transform, covered.scan.points))
    assert (use[covered.on_cover] == Use.COVER).mean() > 0.9
    assert (use[~covered.on_cover] == Use.USED).mean() > 0.9
