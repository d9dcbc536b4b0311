"""The predictors by name."""

from dataclasses import replace
from typing import Literal, get_args

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.ball_filter import BallFilter
from ball_trajectory.calibration import Calibration
from ball_trajectory.polyfit import Polyfit
from ball_trajectory.prediction import MIN_SAMPLES, Predictor

PredictorName = Literal["polyfit", "filter"]


def make_predictor(
    name: PredictorName,
    count: int = 1,
    *,
    area: CatchingArea = CATCHING_AREA,
    plane_z: float | None = None,
    min_samples: int = MIN_SAMPLES,
    calibration: Calibration | None = None,
) -> Predictor:
    """For `count` balls and an arm that serves `area`. A `plane_z` replaces the height of the area."""
    if plane_z is not None:
        area = replace(area, plane_z=plane_z)
    if name not in get_args(PredictorName):
        from rl_base.settings import unknown  # It brings pydantic.

        raise unknown("predictor", name, get_args(PredictorName))
    if name == "filter":
        return BallFilter(count, area, min_samples, calibration)
    if calibration is not None:
        raise ValueError("polyfit takes no calibration; choose the predictor 'filter', or leave the calibration out")
    return Polyfit(count, area, min_samples)
