"""The predictors by name."""

from typing import Literal, get_args

from ball_trajectory.calibration import Calibration
from ball_trajectory.drag_filter import DragFilter
from ball_trajectory.polyfit import Polyfit
from ball_trajectory.prediction import MIN_SAMPLES, Predictor

PredictorName = Literal["polyfit", "filter"]


def make_predictor(
    name: PredictorName,
    count: int = 1,
    *,
    plane_z: float = 0.0,
    min_samples: int = MIN_SAMPLES,
    calibration: Calibration | None = None,
) -> Predictor:
    if name not in get_args(PredictorName):
        from rl_base.settings import unknown  # It brings pydantic.

        raise unknown("predictor", name, get_args(PredictorName))
    if name == "filter":
        return DragFilter(count, plane_z, min_samples, calibration)
    if calibration is not None:
        raise ValueError("polyfit takes no calibration; choose the predictor 'filter', or leave the calibration out")
    return Polyfit(count, plane_z, min_samples)
