"""What can be set about the balls."""

import math
from pathlib import Path
from typing import Literal

from pydantic import Field

from ball_trajectory.area import CatchingArea
from ball_trajectory.calibration import Calibration
from ball_trajectory.prediction import FEWEST_SAMPLES, MIN_SAMPLES, Predictor
from ball_trajectory.predictors import PredictorName, make_predictor
from ball_trajectory.scenarios import Scenario
from ball_trajectory.settings import ThrowSettings
from ur10_reach_env.mdp.settings import TaskSettings
from ur10_reach_env.scene.scene import Scene

LEAST_PLANE_HEIGHT_M = 0.35
"""Above the floor, for a UR10."""


class CatchSettings(TaskSettings):
    plane_z: float | None = Field(None, ge=-2, le=2)
    """The height of the catching plane above the base, in m. By default 0, or higher where the floor is near."""


class TrackingSettings(ThrowSettings):
    """The balls, and how their flights are predicted. What is not given comes from the throws."""

    predictor: PredictorName | None = None
    """Pereira's polynomial fit, or the filter that models drag. By default polyfit for published throws."""
    min_samples: int = Field(default=MIN_SAMPLES, ge=FEWEST_SAMPLES)
    """Samples of a ball before the arm may move. Pereira waited for 30."""
    calibration: Path | None = None
    """A file from 'ur10-rl calibrate', for the filter."""

    def make_predictor(self, scenario: Scenario, count: int) -> Predictor:
        calibration = Calibration.load(self.calibration) if self.calibration else None
        name = self.predictor or ("filter" if calibration else scenario.predictor)
        return make_predictor(name, count, area=scenario.area, min_samples=self.min_samples, calibration=calibration)


class ThrownSettings(TrackingSettings, CatchSettings):
    catch_radius: float = Field(gt=0, le=1)
    """A catch is the tool coming this near the ball, in m. By default that of the throws."""


class CupSettings(TrackingSettings, CatchSettings):
    ball: Literal["soft", "lively"] = "soft"
    """With a restitution of 0.1, or of 0.3."""
    restitution: float | None = Field(None, ge=0, le=0.9)
    """Of a ball of your own."""
    surrogate: bool = False
    """As in training: hard throws and those from anywhere are mixed in, and keeping is predicted, not simulated."""


def catching_area(scene: Scene, plane_z: float | None = None) -> CatchingArea:
    reach, size = scene.robot.reach, scene.robot.size
    if plane_z is None:
        plane_z = max(LEAST_PLANE_HEIGHT_M * size - scene.mounting_height, 0)
    if abs(plane_z) > 0.9 * reach:
        raise ValueError(f"a plane_z of {plane_z:g} m is beyond the {scene.robot.name}'s reach")
    return CatchingArea(0.3 * size, math.sqrt(reach**2 - plane_z**2), plane_z)
