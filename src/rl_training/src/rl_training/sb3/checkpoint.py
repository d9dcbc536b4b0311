"""All that a training needs to go on, in one file of tensors and plain values."""

import pickle
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from rl_base.files import ZIP_ERRORS, atomic_write, unpacked_size
from rl_base.formats import check_version
from rl_training.learners import LearnerSettings
from rl_training.run import Row
from rl_training.sb3.models import Model
from rl_training.sb3.networks import export_network
from rl_training.sb3.off_policy import OffPolicy
from rl_training.sb3.sac import SAC
from rl_training.sb3.scaling import observed

FORMAT = 1
BUFFERS = {
    "replay_buffer": ("observations", "next_observations", "actions", "rewards", "dones", "timeouts"),
    "demonstrations": ("observations", "actions"),
}
CHANGEABLE = {"steps", "checkpoint_seconds", "engine", "evaluations", "eval_episodes"}

Weights = dict[str, torch.Tensor]


@dataclass
class Course:
    """What a checkpoint holds beside the model. The first release's have only `history` and `seconds`."""

    history: list[Row] = field(default_factory=list)
    seconds: float = 0
    best: Weights | None = None
    """The policy's, at the evaluation with the highest score."""
    settings: dict[str, Any] = field(default_factory=dict)


def save_checkpoint(path: Path, model: Model, course: Course) -> None:
    content: dict[str, Any] = {
        "format": FORMAT,
        "steps": model.num_timesteps,
        "updates": model._n_updates,
        **vars(course),
        "policy": model.policy.state_dict(),
        "optimizers": [optimizer.state_dict() for optimizer in model.optimizers],
        "held_until": model.held_until,
    }
    if isinstance(model, OffPolicy) and model.given:
        content["given"] = [[torch.from_numpy(array) for array in layer] for layer in model.given.layers]
    if isinstance(model, SAC):
        content["log_ent_coef"] = model.log_ent_coef.data
    if seen := observed(model):
        content["observed"] = [seen.mean.tolist(), seen.var.tolist(), float(seen.count)]
    for name, arrays in BUFFERS.items():
        if buffer := getattr(model, name, None):
            used = slice(None if buffer.full else buffer.pos)
            tensors = {array: torch.from_numpy(getattr(buffer, array)[used]) for array in arrays}
            content[name] = {"pos": buffer.pos, "full": buffer.full, **tensors}
    with atomic_write(path) as file:
        try:
            torch.save(content, file)
        except RuntimeError as error:  # torch hides a failed or interrupted write behind its failure to close the file.
            raise (error.__context__ or error) from None


def load_checkpoint(path: Path, model: Model, settings: LearnerSettings) -> Course:
    """Restores `model`, which was made from `settings`."""
    content = _read(path)
    course = Course(**{name: content[name] for name in vars(Course()) if name in content})
    for name, now in settings.model_dump(mode="json", exclude=CHANGEABLE).items():
        if (then := course.settings.get(name, now)) != now:
            raise ValueError(f"{path} was trained with {name} {then}, and cannot go on with {now}")
    try:
        _restore(model, content)
    except (IndexError, KeyError, RuntimeError, ValueError):
        raise ValueError(
            f"{path} does not fit the run's settings; was net_arch, algo, num_envs, buffer_size or imitation edited?"
        ) from None
    return course


def _read(path: Path) -> dict[str, Any]:
    content = None
    with suppress(*ZIP_ERRORS, OSError, pickle.UnpicklingError), zipfile.ZipFile(path) as archive:
        # torch compresses nothing. It writes checksums, but does not check them.
        if unpacked_size(archive) <= path.stat().st_size and archive.testzip() is None:
            content = torch.load(path, weights_only=True, mmap=True)
    if not isinstance(content, dict):
        raise ValueError(f"{path} is damaged, or is no checkpoint")
    check_version(path, content.get("format"), FORMAT)
    return content


def _restore(model: Model, content: dict[str, Any]) -> None:
    model.num_timesteps, model._n_updates = content["steps"], content["updates"]
    model.policy.load_state_dict(content["policy"])
    for optimizer, state in zip(model.optimizers, content["optimizers"], strict=True):
        optimizer.load_state_dict(state)
    if isinstance(model, SAC):
        model.log_ent_coef.data.copy_(content["log_ent_coef"])
    if seen := observed(model):
        seen.mean[:], seen.var[:], seen.count = content["observed"]
    for name, arrays in BUFFERS.items():
        if buffer := getattr(model, name, None):
            saved = content[name]
            buffer.pos, buffer.full = saved["pos"], saved["full"]
            for array in arrays:
                used = getattr(buffer, array)[: None if buffer.full else buffer.pos]
                if used.shape != saved[array].shape:
                    raise ValueError(f"{name} has another size")
                used[:] = saved[array].numpy()
    model.held_until = content.get("held_until", 0)
    if isinstance(model, OffPolicy) and (replay := model.replay_buffer):
        layers = [(weights.numpy().copy(), biases.numpy().copy()) for weights, biases in content.get("given", ())]
        model.given = replace(export_network(model), layers=layers) if layers else None
        # The episodes under way end here, and no n-step return may run on into the new ones.
        newest = replay.pos - 1
        replay.timeouts[newest] += 1 - replay.dones[newest]
        replay.dones[newest] = 1
