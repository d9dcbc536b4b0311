"""The first episodes of an evaluation, as a film."""

import itertools
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageDraw

from rl_base.files import atomic_write
from ur10_reach_env.envs.environments import UR10Env
from ur10_reach_env.envs.rendering import checked_size
from ur10_reach_env.judging.baselines import Baseline
from ur10_reach_env.judging.comparison import Contender

EPISODES = 3
LONGEST_EPISODE_S = 10
"""Unless things touch, and the task's own episodes are longer."""
PAUSE_S = 0.4
FRAME_RATES = {".mp4": 25, ".gif": 12.5}


def check_video(path: Path, size: tuple[int, int]) -> None:
    if path.suffix.lower() not in FRAME_RATES:
        raise ValueError(f"a video is an .mp4 or a .gif file, not {path}")
    checked_size(*size)


def write_video(path: Path, entries: Sequence[Contender], size: tuple[int, int], seed: int = 0) -> None:
    """In real time, side by side, each `size` pixels wide and high. It runs on MuJoCo, so no other arm moves for it."""
    check_video(path, size)
    rate = FRAME_RATES[suffix := path.suffix.lower()]
    with closing(film(entries, size, rate, seed)) as frames, atomic_write(path) as file:
        if suffix == ".gif":
            next(frames).save(file, "gif", save_all=True, append_images=frames, duration=1000 / rate, loop=0)
        else:
            _write_mp4(file, frames, round(rate))


def film(
    entries: Sequence[Contender], size: tuple[int, int], rate: float, seed: int = 0
) -> Generator[Image.Image, None, None]:
    """Those who are done with an episode wait for the others."""
    with ExitStack() as stack:
        values = [each.settings.on_mujoco().flat() for each in entries]
        envs = [stack.enter_context(UR10Env("rgb_array", *size, **settings)) for settings in values]
        for episode in range(EPISODES):
            first_seed = None if episode else envs[0].episodes.task.unseen_seed + seed
            clips = [_episode(each, env, first_seed, rate) for each, env in zip(entries, envs, strict=True)]
            shown: list[np.ndarray] = []
            for frames in itertools.zip_longest(*clips):
                shown = [shown[column] if frame is None else frame for column, frame in enumerate(frames)]
                yield _labelled(shown, entries)


def _episode(entry: Contender, env: UR10Env, seed: int | None, rate: float) -> Iterator[np.ndarray]:
    if isinstance(entry.act, Baseline):
        entry.act.episodes = env.episodes
    longest = max(LONGEST_EPISODE_S, env.settings.kind.episode_s * env.settings.scene.touches)
    (observation, _), frames = env.reset(seed=seed), 0
    for step in itertools.count(1):
        observation, _, terminated, truncated, _ = env.step(entry.act(observation[None].astype(float))[0])
        seconds = step / env.settings.task.action_cycle_rate
        over = terminated or truncated or seconds >= longest
        if (due := round((seconds + PAUSE_S * over) * rate) - frames) > 0:
            yield from itertools.repeat(env.render(), due)
            frames += due
        if over:
            return


def _labelled(frames: Sequence[np.ndarray], entries: Sequence[Contender]) -> Image.Image:
    image, (height, width, _) = Image.fromarray(np.hstack(frames)), frames[0].shape
    for column, entry in enumerate(entries if len(entries) > 1 else ()):
        ImageDraw.Draw(image).text(
            (column * width + 8, 6),
            entry.name,
            "black",
            font_size=max(height // 22, 10),
            stroke_width=2,
            stroke_fill="white",
        )
    return image


def _write_mp4(file: BinaryIO, frames: Iterator[Image.Image], rate: int) -> None:
    import av

    first = next(frames)
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("h264", rate)
        stream.width, stream.height = (side + side % 2 for side in first.size)  # H.264 needs even sides.
        for frame in itertools.chain([first], frames):
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
