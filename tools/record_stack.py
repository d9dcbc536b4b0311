"""Films a policy that stacks:

    MUJOCO_GL=osmesa python tools/record_stack.py docs/stack.gif

These are the first episodes of `ur10-rl evaluate stack`, in real time. Only the gripper's looks are made up.
"""

import itertools
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro
from PIL import Image
from studio import FRAME_S, Camera, Studio, dressed, save

from ur10_reach_env.envs.environments import UR10Env
from ur10_reach_env.envs.rendering import free_solids
from ur10_reach_env.judging.baselines import Baseline
from ur10_reach_env.judging.evaluation import Act, actor
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.robots.poses import along
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.looks import FINGER, TOOL

FURNITURE = """
    <geom type="box" size="0.95 0.8 0.02" pos="0.6 -0.2 -0.02" rgba="0.74 0.77 0.82 1"/>
    <light type="directional" dir="-0.3 1 -0.3" diffuse="0.15 0.15 0.15" castshadow="false"/>
"""
CAMERA = Camera((0.8, -0.03, 0.15), 1.25, 108, -17)
PALM = (
    Body("coupling", "cylinder", (0.0375, 0.03), (0, 0, 0.015), colour=TOOL),
    Body("palm", "box", (0.076, 0.05, 0.06), (0, 0, 0.06), colour=TOOL),
)
PAUSE_FRAMES, COLOURS = 8, 80


def main(out: Path, /, policy: str = "stack", episodes: int = 2, seed: int = 0) -> None:
    """`policy` is what `ur10-rl evaluate` takes."""
    act, settings = actor(policy, seed, task="stack")
    frames: list[Image.Image] = []
    with closing(UR10Env(**settings.flat())) as env, closing(Studio(dressed(settings.scene), FURNITURE)) as studio:
        if isinstance(act, Baseline):
            act.episodes = env.episodes
        for episode in range(episodes):
            for now in list(_episode(act, env, None if episode else settings.kind.unseen_seed + seed)):
                cubes = [solid for solid in free_solids(now, 0) if solid.name in now.objects]
                frames.append(studio.shoot(now.arm.position[0], [*cubes, *_gripper(now)], CAMERA, _caption(env)))
            frames += frames[-1:] * PAUSE_FRAMES
    save(frames, out, COLOURS)


def _episode(act: Act, env: UR10Env, seed: int | None) -> Iterator[Situation]:
    """One for each frame."""
    observation, _ = env.reset(seed=seed)
    for step in itertools.count():
        if step % max(round(FRAME_S * env.settings.task.action_cycle_rate), 1) == 0:
            yield env.episodes.now
        observation, _, terminated, truncated, info = env.step(act(observation[None].astype(float))[0])
        if terminated or truncated:
            if not info["is_success"]:
                raise ValueError("an episode fails: try another seed")
            return


def _caption(env: UR10Env) -> str:
    drawn = env.episodes.task.drawn
    return f"real time\n{100 * drawn['cube_size'][0]:.1f} cm, {1000 * drawn['cube_mass'][0]:.0f} g"


def _gripper(now: Situation) -> list[Body]:
    """The simulated fingers, each on two links from the palm."""
    assert now.plant.scene.gripper
    solids = list(PALM)
    for side, pad in zip((1, -1), now.plant.scene.gripper.fingers(now.gripper_width[0]), strict=True):
        solids.append(replace(pad, colour=FINGER))
        root = np.subtract(pad.position, (0, 0, pad.half_size[2] - 0.004))
        for hinge, aside in (((side * 0.012, 0, 0.085), 0), ((side * 0.034, 0, 0.07), side * 0.008)):
            end = np.add(root, (aside, 0, 0))
            size = (0.008, 0.026, np.linalg.norm(end - hinge) + 0.008)
            solids.append(Body("link", "box", size, colour=TOOL).moved(along(np.array([hinge, end]))))
    return [solid.moved(now.tool_pose[0]) for solid in solids]


if __name__ == "__main__":
    tyro.cli(main)
