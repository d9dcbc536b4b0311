"""What can be set about the balls."""

from pathlib import Path

from pydantic import Field

from ball_trajectory.calibration import Calibration
from ball_trajectory.prediction import FEWEST_SAMPLES, MIN_SAMPLES, Predictor
from ball_trajectory.predictors import PredictorName, make_predictor
from ball_trajectory.scenarios import Scenario
from ball_trajectory.settings import ThrowSettings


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


class BallSettings(TrackingSettings):
    """The balls, and how their intercepts are predicted. What is not given comes from the throws."""

    catch_radius: float = Field(gt=0, le=1)
    """A catch is the tool coming this near the ball, in m. By default that of the throws."""
