"""All that a training needs to go on, in one file of tensors and plain values."""

import pickle
from pathlib import Path
from typing import Any

import torch

from rl_base.files import atomic_write
from rl_base.formats import check_version
from rl_training.run import Row
from rl_training.sb3.models import Model

FORMAT = 1
BUFFERS = {
    "replay_buffer": ("observations", "next_observations", "actions", "rewards", "dones", "timeouts"),
    "demonstrations": ("observations", "actions"),
}


def save_checkpoint(path: Path, model: Model, history: list[Row], seconds: float) -> None:
    content: dict[str, Any] = {
        "format": FORMAT,
        "steps": model.num_timesteps,
        "updates": model._n_updates,
        "seconds": seconds,
        "history": history,
        "policy": model.policy.state_dict(),
        "optimizers": [optimizer.state_dict() for optimizer in model.optimizers],
    }
    for name, fields in BUFFERS.items():
        if buffer := getattr(model, name, None):
            used = slice(None if buffer.full else buffer.pos)
            arrays = {field: torch.from_numpy(getattr(buffer, field)[used]) for field in fields}
            content[name] = {"pos": buffer.pos, "full": buffer.full, **arrays}
    with atomic_write(path) as file:
        torch.save(content, file)


def load_checkpoint(path: Path, model: Model) -> tuple[list[Row], float]:
    """Restores `model`. Gives the evaluations so far, and the seconds spent."""
    try:
        content = torch.load(path, weights_only=True, mmap=True)
    except (RuntimeError, OSError, pickle.UnpicklingError):
        raise ValueError(f"{path} is damaged, or is no checkpoint") from None
    check_version(path, content.get("format"), FORMAT)
    model.num_timesteps, model._n_updates = content["steps"], content["updates"]
    model.policy.load_state_dict(content["policy"])
    for optimizer, state in zip(model.optimizers, content["optimizers"], strict=True):
        optimizer.load_state_dict(state)
    for name, fields in BUFFERS.items():
        if buffer := getattr(model, name, None):
            saved = content[name]
            buffer.pos, buffer.full = saved["pos"], saved["full"]
            for field in fields:
                getattr(buffer, field)[: len(saved[field])] = saved[field].numpy()
    if replay := getattr(model, "replay_buffer", None):
        # The episodes under way end here, and no n-step return may run on into the new ones.
        newest = replay.pos - 1
        replay.timeouts[newest] += 1 - replay.dones[newest]
        replay.dones[newest] = 1
    return content["history"], content["seconds"]
