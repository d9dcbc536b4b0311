"""The training loop: learning, with evaluations, saved policies and checkpoints on the way."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure

from rl_base.files import atomic_write
from rl_training.learners import LearnerSettings
from rl_training.policy import Network, write_policy
from rl_training.progress import Listener, Progress
from rl_training.run import Row, Run
from rl_training.sb3.checkpoint import load_checkpoint, save_checkpoint
from rl_training.sb3.models import Model, export_network


class Training(BaseCallback):
    """Trains `model` into `run`, from its checkpoint if it has one.

    `evaluate` gives named figures, `success_rate` among them. It gets a copy of the weights and must use an
    environment of its own, so the training is the same with any number of evaluations. `about` goes into the policy
    files.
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
        self._history, seconds = load_checkpoint(run.checkpoint, model) if run.checkpoint.exists() else ([], 0.0)
        self._saved_at = time.monotonic()
        self._began_at = self._saved_at - seconds

    def run(self) -> None:
        model = self.model
        model.set_logger(configure(str(self._run.tensorboard), ["tensorboard"]))
        if model.num_timesteps:  # Or a resumed training would meet the same episodes again.
            model.set_random_seed((self._settings.seed + model.num_timesteps) % 2**31)
        callbacks: list[BaseCallback] = [self, model.demonstrations] if model.demonstrations else [self]
        try:
            if (remaining := self._settings.steps - model.num_timesteps) > 0:
                model.learn(remaining, callbacks, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
            self._record()
        except (KeyboardInterrupt, OSError):
            self._checkpoint()
            raise
        finally:
            model.logger.close()
        self._checkpoint()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        interval = self._settings.steps / self._settings.evaluations
        if not self._history or self.model.num_timesteps // interval > self._history[-1]["steps"] // interval:
            self._record()
        else:
            self._tell()
        if time.monotonic() - self._saved_at >= self._settings.checkpoint_seconds:
            self._checkpoint()

    def _record(self) -> None:
        steps, network = self.model.num_timesteps, self._network()
        write_policy(self._run.snapshot(steps), network, self._about)
        seconds = time.monotonic() - self._began_at
        figures = self._evaluate(network)
        self._history = [row for row in self._history if row["steps"] < steps]
        self._history.append({"steps": steps, "seconds": seconds, **figures})
        self._run.write_progress(self._history)
        for name, value in figures.items():
            self.logger.record(f"eval/{name}", value)
        self.logger.dump(steps)
        self._tell()

    def _network(self) -> Network:
        network = export_network(self.model)
        if not all(math.isfinite(weights.sum()) for weights, _ in network.layers):
            raise ValueError("the training diverged; lower learning_rate, or scale the reward down")
        return network

    def _tell(self) -> None:
        latest = self._history[-1]
        policy = self._run.snapshot(int(latest["steps"]))
        self._listener(Progress(self.model.num_timesteps, self._settings.steps, latest["success_rate"], policy))

    def _checkpoint(self) -> None:
        network = self._network()  # First, so that nothing diverged replaces a good checkpoint.
        save_checkpoint(self._run.checkpoint, self.model, self._history, time.monotonic() - self._began_at)
        with atomic_write(self._run.model) as file:
            self.model.save(file)  # type: ignore[arg-type]
        write_policy(self._run.policy, network, self._about)
        self._saved_at = time.monotonic()
