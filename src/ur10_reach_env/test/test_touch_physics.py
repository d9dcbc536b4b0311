"""Both simulators against the laws of contact. `pytest -rP` shows the figures."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from ur10_reach_env.arms.gazebo import GazeboArm
from ur10_reach_env.arms.mujoco_touch import MujocoTouchArm
from ur10_reach_env.arms.touch import Layout
from ur10_reach_env.robots.geometry import angle_between, wrapped, yawed
from ur10_reach_env.robots.inverse import solve
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.poses import to_transform
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene

ARMS = {"mujoco": MujocoTouchArm, "gazebo": GazeboArm}
G, EDGE, FIRST = 9.81, 0.04, np.arange(1)
MAX_DEPTH_MM, PUSH_M_S = 0.5, 0.16
X, Y, Z = np.eye(3)
SPOT, ELBOW_UP = np.array([0.55, 0, 0]), np.array([0, -1.2, 1.6, -2, -1.57, 0])
DIRECTIONS = np.radians([0, 20, 45, 110, 225])
MUJOCO_HOPPING = {0.1: 1, 0.25: 4, 0.5: 10}
"""By friction, how much wider its bounds are: a block that slides several times as fast as a push hops."""

CUBE = Body("cube", "box", (EDGE,) * 3, (2, 0, EDGE / 2), "free", mass=0.1)
BASE = replace(CUBE, name="base", position=(2, 1, EDGE / 2))
SHELF = Body("shelf", "box", (0.1, 0.1, 0.1), (0.3, 0.45, 0.05))
GRIPPING = Scene.of(
    Cell(robot="ur5e", gripper="robotiq-2f85", mounting_height=0),
    [CUBE, BASE, SHELF],
    [("tool", "cube"), ("cube", "floor"), ("base", "floor"), ("cube", "base"), ("cube", "shelf")],
)
PUSHED = [
    CUBE,
    replace(CUBE, name="can", shape="cylinder", size=(EDGE / 2, EDGE), position=(2, 1, EDGE / 2)),
    replace(CUBE, name="marble", shape="sphere", size=EDGE / 2, position=(2, 2, EDGE / 2)),
    replace(
        CUBE,
        name="tee",
        size=(0.12, EDGE, EDGE),
        position=(2, 3, EDGE / 2),
        parts=(Body("stem", "box", (EDGE, 0.08, EDGE), (0, -0.06, 0)),),
    ),
]
PUSHING = Scene.of(
    Cell(robot="ur5e", tool_offset=(0, 0, 0.15), tool_radius=0.008, mounting_height=0),
    PUSHED,
    [(body.name, other) for body in PUSHED for other in ("tool", "floor")],
)


class Bench:
    """One arm whose tool points down, and moves along straight lines."""

    def __init__(self, arm):
        self.arm, self.scene, self.period = arm, arm.scene, arm.period

    def reset(self, tip, yaw=0.0, width=None, grip=None, **bodies):
        """Each body is given as the fields of a `Layout` that are not the scene's."""
        layout = Layout.of(self.scene, 1)
        for name, fields in bodies.items():
            for field, value in fields.items():
                getattr(layout, field)[0, list(self.scene.objects_by_name).index(name)] = value
        if width is not None:
            layout.width[0], layout.grip[0] = width, width if grip is None else grip
        self.tip, self.yaw, self.velocity = np.array(tip, dtype=float), yaw, np.zeros(3)
        self.arm.place(FIRST, layout)
        self.state = self.arm.reset(FIRST, self._joints(self.tip, ELBOW_UP)[None])
        return self.state

    def move(self, seconds, velocity=(0, 0, 0), ramp=0.04):
        """The states while the tip takes on that velocity in `ramp` seconds, and keeps it."""
        states, first = [], self.velocity
        for cycle in range(1, round(seconds / self.period) + 1):
            now = first + (velocity - first) * min(1, cycle * self.period / ramp)
            reference = Reference.at_rest(self.state.reference.position)
            if now.any() or self.velocity.any():
                self.tip, self.velocity = self.tip + (self.velocity + now) * self.period / 2, now
                joints, soon = (self._joints(self.tip + now * time, reference.position[0]) for time in (0, 1e-5))
                reference = Reference(joints[None], (soon - joints)[None] / 1e-5)
            self.state = self.arm.step(reference)
            states.append(self.state)
        return states

    def hold(self, offset=(0, 0, 0), **cube):
        """The cube in the closed gripper, above the floor. Its centre is `offset` from the pads' middle."""
        tip, edge = SPOT + 0.2 * Z, EDGE * cube.get("scale", 1)
        self.reset(tip, 0.5, edge, 0, cube={"position": tip + 0.015 * Z + offset, "rotation": turn(0.5), **cube})
        return self.move(0.6)[-1]

    def flange(self, state):
        return self.arm.kinematics.tool_pose(state.position)[0]

    def in_tool(self, state, name="cube"):
        flange = self.flange(state)
        return (body_of(state, name).position - flange[:3, 3]) @ flange[:3, :3]

    def _joints(self, tip, near):
        pose = to_transform([*(tip + self.scene.tool_offset[2] * Z), np.pi, 0, self.yaw])
        ways = wrapped(solve(self.scene.robot, pose[None])[0] - near)
        return near + ways[np.nanargmin(np.abs(ways[:, :5]).sum(axis=1))]


def turn(yaw):
    return yawed(np.array([yaw]))[0]


def body_of(state, name="cube"):
    body = state.touch.objects[name]
    return type(body)(*(column[0] for column in body))


def lowest_corner(state, name="cube"):
    cube = body_of(state, name)
    return cube.position[2] - np.abs(cube.rotation[2]).sum() * cube.scale * EDGE / 2


def at_most(limit, what, values):
    print(f"{what}: {np.max(values):.3g}")
    assert np.max(values) <= limit, what


@pytest.fixture(scope="class", params=ARMS)
def bench(request):
    with closing(ARMS[request.param](request.cls.scene, 1, request.cls.period)) as arm:
        yield Bench(arm)


class TestWithAGripper:
    scene, period = GRIPPING, 0.04

    @pytest.mark.parametrize("friction", MUJOCO_HOPPING)
    def test_a_block_slides_as_far_as_coulomb_says_in_every_direction(self, bench, friction):
        errors, swerves = [], []
        for direction in DIRECTIONS:
            way = turn(direction)[:, 0]
            cube = {"position": SPOT + EDGE / 2 * Z, "rotation": turn(direction), "friction": friction}
            bench.reset(SPOT - 0.032 * way + 0.005 * Z, direction + np.pi / 2, 0, cube=cube)
            bench.move(0.32, (0.4 + friction) * way, ramp=0.24)
            states = bench.move(0.6, ramp=0.08)
            free = body_of(next(state for state in states if not state.touch.peak_force))
            slide, speed = (body_of(states[-1]).position - free.position)[:2], np.hypot(*free.velocity[:2])
            assert speed > 0.3
            errors.append(np.hypot(*slide) / (speed**2 / (2 * friction * G)) - 1)
            swerves.append(wrapped(np.arctan2(*slide[::-1]) - np.arctan2(*free.velocity[1::-1])))
        hopping = MUJOCO_HOPPING[friction] if isinstance(bench.arm, MujocoTouchArm) else 1
        at_most(3 * hopping, "error of the distance, %", 100 * np.abs(errors))
        at_most(hopping, "swerve, degrees", np.degrees(np.abs(swerves)))

    def test_the_fingers_move_at_their_speed_and_stop_where_they_are_told(self, bench):
        assert bench.reset(SPOT + 0.2 * Z).touch.gripper_width == pytest.approx(0.085)
        for goal, sign in ((0.01, -1), (0.08, 1)):
            bench.arm.grip(np.array([goal]))
            widths = np.ravel([state.touch.gripper_width for state in bench.move(0.8)])
            speeds = sign * np.diff(widths[:10]) / bench.period
            at_most(1, "error of the speed, %", 100 * np.abs(speeds / bench.scene.gripper.speed - 1))
            assert widths[-1] == pytest.approx(goal, abs=1e-5)
            assert bench.state.touch.grip == goal

    def test_the_fingers_stall_at_their_force(self, bench):
        """Two pads hold twice the friction times that force."""
        most = 2 * 0.25 * bench.scene.cell.grip_force / G
        assert bench.in_tool(bench.hold(mass=0.95 * most, friction=0.25))[2] < 0.175
        assert bench.in_tool(bench.hold(mass=1.05 * most, friction=0.25))[2] > 0.2

    def test_the_fingers_move_as_one_and_centre_a_cube(self, bench):
        bench.reset(SPOT + 0.005 * Z, cube={"position": SPOT + 0.015 * X + EDGE / 2 * Z, "mass": 0.4})
        bench.arm.grip(np.zeros(1))
        states = bench.move(0.6) + bench.move(0.4, PUSH_M_S * Z)
        assert lowest_corner(states[-1]) > 0.05
        assert not any(state.collision for state in states)
        at_most(0.1, "off centre, mm", 1000 * abs(bench.in_tool(states[-1])[0]))
        at_most(MAX_DEPTH_MM, "depth of a pad, mm", [500 * (EDGE - state.touch.gripper_width) for state in states])

    def test_a_held_cube_does_not_creep(self, bench):
        first = bench.hold(0.005 * Y, mass=0.4, friction=0.25)
        last = bench.move(10)[-1]
        at_most(1, "creep in 10 s, mm", 1000 * np.linalg.norm(bench.in_tool(last) - bench.in_tool(first)))
        rotations = (body_of(state).rotation.ravel() for state in (first, last))
        at_most(1, "turn in 10 s, degrees", np.degrees(angle_between(*rotations)))

    @pytest.mark.parametrize("mass", [0.05, 0.3])
    def test_the_wrench_of_a_held_cube_is_its_weight(self, bench, mass):
        state = bench.hold(turn(0.5) @ (0.008 * Y), mass=mass, scale=1.25)
        weight, lever = mass * G * Z, bench.in_tool(state)  # The tool's z points down.
        assert lever[1] == pytest.approx(-0.008, abs=5e-4)
        at_most(0.01, "error of the force, N", np.abs(state.touch.wrench[0, :3] - weight))
        at_most(0.001, "error of the torque, Nm", np.abs(state.touch.wrench[0, 3:] - np.cross(lever, weight)))
        assert state.touch.peak_force == pytest.approx(mass * G, rel=0.01)

    def test_a_heavy_cube_rests_on_a_light_one(self, bench):
        cube = {"position": SPOT + 0.005 * X + (1.5 * EDGE + 0.001) * Z, "rotation": turn(0.4), "mass": 0.4}
        bench.reset(SPOT + 0.3 * Z, base={"position": SPOT + EDGE / 2 * Z, "mass": 0.05}, cube=cube)
        states = bench.move(2)
        assert not any(state.collision for state in states)
        at_most(MAX_DEPTH_MM, "depth in the floor, mm", [-1000 * lowest_corner(state, "base") for state in states])
        depths = [body_of(state, "base").position[2] + EDGE / 2 - lowest_corner(state) for state in states]
        at_most(MAX_DEPTH_MM, "depth in the cube, mm", 1000 * np.array(depths))
        at_most(0.1, "drift, mm", 1000 * np.hypot(*(body_of(states[-1]).position - cube["position"])[:2]))
        assert np.linalg.norm(body_of(states[-1]).velocity) < 1e-4

    def test_a_cube_that_is_pressed_on_the_floor_stops_the_tool(self, bench):
        bench.reset(SPOT + (EDGE + 0.0025) * Z, width=0, cube={"position": SPOT + EDGE / 2 * Z, "mass": 0.05})
        states = bench.move(0.2, -0.02 * Z) + bench.move(0.4)
        assert states[-1].touch.wrench[0, 2] < -100
        print(f"force, N: {max(state.touch.peak_force.item() for state in states):.0f}")
        at_most(MAX_DEPTH_MM, "depth in the floor, mm", [-1000 * lowest_corner(state) for state in states])
        depths = [bench.scene.tool_offset[2] + EDGE / 2 - bench.in_tool(state)[2] for state in states]
        at_most(MAX_DEPTH_MM, "depth of the fingers, mm", 1000 * np.array(depths))

    def test_a_tumbling_cube_tells_its_velocities_in_base_link(self, bench):
        tilted = turn(1) @ to_transform([0, 0, 0, 0.6, 0, 0])[:3, :3]
        bench.reset(SPOT + 0.3 * Z, cube={"position": SPOT + 0.043 * Z, "rotation": tilted, "scale": 1.5})
        cube = body_of(bench.move(0.08)[-1])
        assert cube.spin / np.linalg.norm(cube.spin) == pytest.approx(-turn(1)[:, 0], abs=0.02)
        assert cube.velocity @ turn(1)[:, 1] > 0.01
        assert lowest_corner(bench.move(0.6)[-1]) == pytest.approx(0, abs=5e-4)

    @pytest.mark.parametrize(
        ("collides", "tip", "bodies"),
        [
            (False, SPOT + 0.043 * Z, {"cube": {"position": SPOT + EDGE / 2 * Z}}),
            (True, SPOT + 0.043 * Z, {"base": {"position": SPOT + EDGE / 2 * Z}}),
            (False, SPOT + 0.2 * Z, {"cube": {"position": SHELF.position + 0.07 * Z}}),
            (True, SPOT + 0.2 * Z, {"base": {"position": SHELF.position + 0.07 * Z}}),
            (True, SPOT + 0.003 * Z, {}),
            (True, SHELF.position + 0.053 * Z, {}),
            (True, SPOT + 0.2 * Z, {"cube": {"position": (0, 0, 0.27)}}),
        ],
        ids=["tool-cube", "tool-base", "cube-shelf", "base-shelf", "tool-floor", "tool-shelf", "cube-arm"],
    )
    def test_only_a_contact_that_is_not_named_is_a_collision(self, bench, collides, tip, bodies):
        bench.reset(tip, width=0, **bodies)
        states = bench.move(0.08, -0.05 * Z) + bench.move(0.12)
        assert any(state.collision for state in states) == collides
        assert states[-1].touch.peak_force > 10 or tip[2] == 0.2

    def test_a_reset_repeats_whatever_came_before(self, bench):
        def episode():
            cube = {"position": SPOT + 0.01 * X + 0.024 * Z, "rotation": turn(0.3), "scale": 1.2, "friction": 0.7}
            states = [bench.reset(SPOT + 0.005 * Z, width=0.08, grip=0, cube=cube)]
            states += bench.move(0.4) + bench.move(0.2, 0.1 * (Y + Z))
            rows = [(state.position, *state.touch[1:], *body_of(state)) for state in states]
            return np.concatenate([np.ravel(each) for row in rows for each in row])

        first = episode()
        bench.hold(scale=0.77, mass=0.33)
        assert any(state.collision for state in bench.move(0.8, -0.3 * Z))
        assert (episode() == first).all()


class TestWithARod:
    scene, period = PUSHING, 0.01

    @pytest.mark.parametrize(("friction", "speed"), [(0.5, 0.02), (0.25, PUSH_M_S), (0.8, PUSH_M_S)])
    def test_pushing_takes_coulombs_force_in_every_direction_and_is_smooth(self, bench, friction, speed):
        errors, peaks, cube = [], [], {"position": SPOT + 0.03 * Z, "scale": 1.5, "mass": 0.4, "friction": friction}
        for direction in DIRECTIONS[::2]:
            way = turn(direction)[:, 0]
            bench.reset(SPOT - 0.039 * way + 0.012 * Z, cube=cube | {"rotation": turn(direction)})
            states = bench.move(0.5, speed * way)[30:]
            x, y, down = mean = np.mean([state.touch.wrench[0, :3] for state in states], axis=0)
            errors.append(np.hypot(x, y) / (friction * (0.4 * G - down)) - 1)
            peaks += [state.touch.peak_force / np.linalg.norm(mean) for state in states]
        at_most(3, "error of the force, %", 100 * np.abs(errors))
        at_most(2, "peak over mean", peaks)

    @pytest.mark.parametrize("name", PUSHING.objects_by_name)
    def test_a_pushed_body_lets_neither_the_rod_in_nor_the_floor(self, bench, name):
        solids, depths, sunk, forces = bench.scene.objects_by_name[name].solids, [], [], []
        for scale, mass, friction, gap in ((0.75, 0.05, 0.25, 0.0101), (1.5, 0.4, 0.6, 0.0113)):
            half = scale * EDGE / 2
            body = {"position": SPOT + half * Z, "scale": scale, "mass": mass, "friction": friction}
            bench.reset(SPOT + (half + 0.008 + gap) * Y + 0.012 * Z, **{name: body})
            for state in bench.move(0.4, -PUSH_M_S * Y):
                flange, now = bench.flange(state), body_of(state, name)
                axis = flange[:3, 3] + np.linspace(0.1, 0.15, 26)[:, None] * flange[:3, 2]
                points = (axis - now.position) @ now.rotation / scale
                depths.append(0.008 - scale * min(solid.distance(point) for solid in solids for point in points))
                sunk.append(half - now.position[2])
                forces.append(state.touch.peak_force)
                assert not state.collision
            assert now.position[1] < -0.03
        at_most(MAX_DEPTH_MM, "depth of the rod, mm", 1000 * np.array(depths))
        at_most(MAX_DEPTH_MM, "depth in the floor, mm", 1000 * np.array(sunk))
        at_most(100, "peak force, N", forces)

    def test_the_parts_of_a_body_follow_its_scale(self, bench):
        """The T stands on its stem."""
        upright = to_transform([0, 0, 0, np.pi / 2, 0, 0])[:3, :3]
        bench.reset(SPOT + 0.3 * Z, tee={"position": SPOT + 0.051 * Z, "rotation": upright, "scale": 0.5})
        assert body_of(bench.move(0.4)[-1], "tee").position == pytest.approx(SPOT + 0.05 * Z, abs=5e-4)
