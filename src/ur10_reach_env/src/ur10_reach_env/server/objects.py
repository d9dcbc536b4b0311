"""robo-gym's object: the paths that a reset can give it, and whether it touches the arm."""

from collections.abc import Callable, Mapping, Sequence

import mujoco
import numpy as np
from scipy.interpolate import make_interp_spline

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.parts import parts_of
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.server.served_arm import checked_marker, checked_row, required

Path = Callable[[float], Array]
"""From the seconds since it began to a position, (1, 3)."""

RADIUS_M = 0.025
PARKED = np.array([[0, 0, 3.0]])
SAMPLES_PER_S = 100
MAX_POINTS = 100
MAX_SPLINE_TRIES = 5000
CHECKED_SHARES = np.linspace(0, 1, 2000)
OFF_THE_AXIS_M, OFF_THE_BASE_M = 0.2, 0.35


def path_of(function: str, parameters: Mapping[str, float], rng: np.random.Generator) -> Path:
    """For a reset's `object_0_function` and its `float_params`."""
    values = dict(parameters)
    if "n_sampling_points" in values:  # robo-gym 1.0 sends only this.
        values.setdefault("object_0_n_sampling_points", values["n_sampling_points"])

    def given(*names: str) -> Sequence[float]:
        return required(values, [f"object_0_{name}" for name in names])

    if function == "fixed_position":
        position = checked_marker("target", given(*"xyz"))
        return lambda _: position
    if function == "triangle_wave":
        middle = checked_marker("object", given("x", "y", "z_offset"))
        amplitude, frequency = checked_row("the wave", given("z_amplitude", "z_frequency"), 2)[0]
        checked_marker("wave's top", middle[0] + (0, 0, amplitude))
        return lambda time: middle + np.array([0, 0, amplitude * (1 - 4 * abs(time * frequency % 1 - 0.5))])
    if function in ("3d_spline", "3d_spline_ur5_workspace"):
        low, high = (checked_marker("spline's box", given(*(f"{x}_{end}" for x in "xyz")))[0] for end in ("min", "max"))
        points, samples = checked_row("the spline's counts", given("n_points", "n_sampling_points"), 2)[0]
        if not (4 <= points <= MAX_POINTS and samples >= 1 and (low <= high).all() and (low < high).any()):
            raise ValueError(f"a spline needs 4 to {MAX_POINTS} points, a sampling point, and minima below its maxima")
        spline = _spline(rng, low, high, int(points), clear=function != "3d_spline")
        return lambda time: spline([time * SAMPLES_PER_S / samples % 1])
    if function == "fixed_trajectory":
        raise ValueError("the object follows no recorded paths (fixed_trajectory), as AvoidanceRaad2022TestUR's would")
    known = "fixed_position, triangle_wave, 3d_spline or 3d_spline_ur5_workspace"
    raise ValueError(f"object_0_function must be {known}, not {function!r:.60}")


def _spline(rng: np.random.Generator, low: Array, high: Array, count: int, clear: bool) -> Callable[..., Array]:
    """A closed curve over 0 to 1. A `clear` one begins in a corner and keeps away from the base."""
    for _ in range(MAX_SPLINE_TRIES):
        points = rng.uniform(low, high, (count, 3))
        if clear:
            points[0, :2] = rng.uniform(0.5, 1, 2) * rng.choice((-1, 1), 2)
        points[-1] = points[0]
        along = np.cumsum(np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1))
        spline = make_interp_spline(along / along[-1], points)
        x, y, z = spline(CHECKED_SHARES).T
        if not clear or (np.hypot(x, y).min() > OFF_THE_AXIS_M and np.hypot(np.hypot(x, y), z).min() > OFF_THE_BASE_M):
            return spline
    raise ValueError(f"{MAX_SPLINE_TRIES:,} splines in this box all came near the base: widen it, or take fewer points")


class ContactSensor:
    """Tells whether the object touches a moving link or the tool, on the shapes that the simulators collide."""

    def __init__(self, scene: Scene) -> None:
        spec = describe_scene(scene)
        spec.worldbody.add_body(mocap=True).add_geom(name="object", size=(RADIUS_M, 0, 0))
        self._model = spec.compile()
        self._data, self._object = mujoco.MjData(self._model), self._model.geom("object").id
        self._moving = [index for index, part in enumerate(parts_of(scene)) if part.joints]

    def touches(self, joints: Array, position: Array) -> bool:
        self._data.qpos, self._data.mocap_pos = joints[0], position
        mujoco.mj_kinematics(self._model, self._data)
        return any(
            mujoco.mj_geomDistance(self._model, self._data, self._object, part, RADIUS_M, None) <= 0
            for part in self._moving
        )
