"""The training loop: learning, with evaluations, saved policies and checkpoints on the way."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from rl_base.files import atomic_write
from rl_training.learners import LearnerSettings
from rl_training.policy import Network, write_policy
from rl_training.progress import Listener, Progress
from rl_training.run import Row, Run, best_row
from rl_training.sb3.checkpoint import Course, Weights, load_checkpoint, save_checkpoint
from rl_training.sb3.events import EventLog
from rl_training.sb3.models import Model
from rl_training.sb3.networks import export_network
from rl_training.sb3.scaling import absorb_normalising
from rl_training.signals import interruptible

EARLY = (0.01, 0.2)
"""Between these shares of the steps a policy changes most. One is saved whenever the steps have grown by a tenth."""
GROWTH = 1.1


class Training(BaseCallback):
    """Trains `model` into `run`, from its checkpoint if it has one.

    `evaluate` gives named figures, `success_rate` among them. It gets a copy of the weights and must use an
    environment of its own, so the training is the same with any number of evaluations. If it gives a `score`, the run
    keeps the policy with the highest, and else the last. `about` goes into the policy files.
    """

    model: Model

    def __init__(
        self,
        run: Run,
        model: Model,
        settings: LearnerSettings,
        evaluate: Callable[[Network], Row],
        about: Mapping[str, Any],
        listener: Listener,
    ) -> None:
        super().__init__()
        self.model = model
        self._run, self._settings = run, settings
        self._evaluate, self._about, self._listener = evaluate, about, listener
        self._course = self._resume() if run.checkpoint.exists() else Course()
        self._course.settings = settings.model_dump(mode="json")
        self._snapshot_at = 0
        self._saved_at = time.monotonic()
        self._began_at = self._saved_at - self._course.seconds

    def _resume(self) -> Course:
        course = load_checkpoint(self._run.checkpoint, self.model, self._settings)
        done, wanted = self.model.num_timesteps, self._settings.steps
        # A training ends with a whole rollout, and so a little past its steps.
        if wanted < done and wanted < (course.settings or self._run.read_settings())["steps"]:
            raise ValueError(f"{self._run.folder} has taken {done:,} steps already, so steps cannot be {wanted:,}")
        return course

    def run(self) -> None:
        model = self.model
        model.set_logger(Logger(None, [EventLog(self._run.tensorboard)]))
        if model.num_timesteps:  # Or a resumed training would meet the same episodes again.
            model.set_random_seed((self._settings.seed + model.num_timesteps) % 2**31)
        else:  # A run resumes only from a checkpoint, and the disk may have no room for a later one.
            save_checkpoint(self._run.checkpoint, model, self._course)
        callbacks: list[BaseCallback] = [self, model.demonstrations] if model.demonstrations else [self]
        with interruptible():
            try:
                if (remaining := self._settings.steps - model.num_timesteps) > 0:
                    model.learn(remaining, callbacks, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
                self._record()
                self._save()
            except BaseException:
                with suppress(ValueError):  # It has diverged, and the first error says so or why.
                    self._save()
                raise

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        steps, history = self.model.num_timesteps, self._course.history
        interval = self._settings.steps / self._settings.evaluations
        evaluated = not history or steps // interval > history[-1]["steps"] // interval
        early = EARLY[0] <= steps / self._settings.steps <= EARLY[1] and steps >= GROWTH * self._snapshot_at
        if evaluated:
            self._record()
        else:
            if early:
                self._snapshot()
            self._tell()
        due = time.monotonic() - self._saved_at >= self._settings.checkpoint_seconds
        if due or ((evaluated or early) and not self._run.policy.exists()):
            self._save()

    def _snapshot(self) -> tuple[Network, Weights]:
        self._check_weights()
        with self._as_saved():
            network, weights = export_network(self.model), self._weights()
        self._snapshot_at = self.model.num_timesteps
        write_policy(self._run.snapshot(self._snapshot_at), network, self._about)
        return network, weights

    def _record(self) -> None:
        steps, course = self.model.num_timesteps, self._course
        network, weights = self._snapshot()
        seconds = time.monotonic() - self._began_at
        figures = {name: float(value) for name, value in self._evaluate(network).items()}
        history = [row for row in course.history if row["steps"] < steps]
        history.append({"steps": steps, "seconds": seconds, **figures})
        course.history, course.best = history, weights if best_row(history) is history[-1] else course.best
        self._run.write_progress(history)
        for name, value in figures.items():
            self.logger.record(f"eval/{name}", value)
        self.logger.dump(steps)
        self._tell()

    def _check_weights(self) -> None:
        if not all(weights.sum().isfinite() for weights in self.model.policy.state_dict().values()):
            raise ValueError("the training diverged; lower learning_rate, or scale the reward down")

    def _weights(self) -> Weights:
        return {name: weights.clone() for name, weights in self.model.policy.state_dict().items()}

    def _tell(self) -> None:
        latest = self._course.history[-1]
        policy = self._run.snapshot(int(latest["steps"]))
        self._listener(Progress(self.model.num_timesteps, self._settings.steps, latest["success_rate"], policy))

    def _save(self) -> None:
        """The smallest file first, as the disk may fill up. Nothing diverged replaces anything good."""
        run, course = self._run, self._course
        if not self.model.num_timesteps:
            return
        with self._as_saved(course.best):
            self._check_weights()
            write_policy(run.policy, export_network(self.model), self._about)
            with atomic_write(run.model) as file:
                self.model.save(file)  # type: ignore[arg-type]
        self._check_weights()
        course.seconds = time.monotonic() - self._began_at
        try:
            save_checkpoint(run.checkpoint, self.model, course)
        except OSError as error:
            raise OSError(f"{error}; the policy so far is in {run.policy}") from None
        self._saved_at = time.monotonic()

    @contextmanager
    def _as_saved(self, earlier: Weights | None = None) -> Iterator[None]:
        """Meanwhile the model takes raw observations, with its latest weights or with these."""
        latest = self._weights()
        try:
            if earlier:
                self.model.policy.load_state_dict(earlier)
            else:
                absorb_normalising(self.model)
            yield
        finally:
            self.model.policy.load_state_dict(latest)
