"""The settings of the catch task's evaluation mode."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from ball_trajectory.prediction import FEWEST_SAMPLES, MIN_SAMPLES
from ball_trajectory.predictors import PredictorName
from ball_trajectory.settings import ThrowSettings
from ur10_reach_env.envs.settings import EnvSettings

WITHOUT_EFFECT = ("threshold", "max_steps", "hold", "chain")
"""A throw starts at the start pose and ends with its flight, whatever these say."""


class BallSettings(ThrowSettings):
    """The balls, and how their intercepts are predicted. What is not given comes from the throws."""

    predictor: PredictorName
    """Pereira's polynomial fit, or the filter that models drag. By default polyfit for published throws."""
    min_samples: int = Field(default=MIN_SAMPLES, ge=FEWEST_SAMPLES)
    """Samples of a ball before the arm may move. Pereira waited for 30."""
    calibration: Path | None = None
    """A file from 'ur10-rl calibrate', for the filter."""
    catch_radius: float = Field(gt=0, le=1)
    """A catch is the tool coming this near the ball, in m. By default that of the throws."""


class CatchSettings(EnvSettings, BallSettings):
    @model_validator(mode="before")
    @classmethod
    def _fill_in_from_throws(cls, values: dict[str, Any]) -> dict[str, Any]:
        throws = values.get("throws", "published")
        values = values | {"throws": str(throws)}
        if values.keys() >= {"delay", "catch_radius", "predictor"}:
            return values
        scenario = ThrowSettings.among(values.items()).scenario()
        predictor = "filter" if values.get("calibration") else scenario.predictor
        return {"delay": scenario.delay, "catch_radius": scenario.catch_radius, "predictor": predictor} | values

    @model_validator(mode="after")
    def _is_for_catching(self) -> Self:
        if self.task != "catch":
            raise ValueError(f"balls are thrown only in the task 'catch', not in '{self.task}'")
        return self
