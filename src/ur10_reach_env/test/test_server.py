import re
import shlex
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing

import grpc
import gymnasium
import numpy as np
import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.arms.remote import RemoteArm
from ur10_reach_env.arms.wire import Empty
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.robots.motion import Limits, Reference
from ur10_reach_env.robots.urdf import Tree
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Body, Scene
from ur10_reach_env.scene.urdf import describe_robot
from ur10_reach_env.server.messages import Action, State, Success
from ur10_reach_env.server.serving import serving
from ur10_reach_env.server.settings import ServerSettings

UR10 = load_robot("ur10")
ENV = "ur10_reach_env:UR10Reach-v0"
START = np.array([[0, -2.5, 1.5, 0, -1.4, 0]])
UR10 = load_robot("ur10")
WALL = (-0.6, -2, 0, -0.5, 2, 2)
CELL = {"robot": "ur10e", "mounting_height": 0, "tool_offset": (0, 0, 0.15), "tool_radius": 0.04, "boxes": [WALL]}
CELL |= {"tool_mass": 1}
FIRST = np.arange(1)
NAMES = ("base", "shoulder", "elbow", "wrist_1", "wrist_2", "wrist_3")
TABLE = "tabletop_sphere50_no_collision.world"


class Client:
    """robo-gym's calls, on a connection of its own."""

    def __init__(self, address):
        self.channel = grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)])

    def call(self, method, message, reply=State):
        call = self.channel.unary_unary(f"/robot_server.RobotServer/{method}", None, reply.FromString)
        return call(message.SerializeToString(), timeout=30)

    def state(self):
        return self.call("GetState", Empty())

    def reset(self, joints, **fields):
        positions = {f"{name}_joint_position": angle for name, angle in zip(NAMES, joints, strict=True)}
        assert self.call("SetState", State(state_dict=positions, **fields), Success).success
        return self.state()

    def act(self, action):
        return self.call("SendActionGetState", Action(action=action))


def target(x, y, z, function="fixed_position"):
    position = {"object_0_x": x, "object_0_y": y, "object_0_z": z}
    return {"string_params": {"object_0_function": function}, "float_params": position}


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    return lambda **values: stack.enter_context(serving(ServerSettings.parse({"server_port": 0} | values))).address


@pytest.fixture
def connect(stack):
    return lambda address, **options: stack.enter_context(
        closing(RemoteArm([address], Scene.of(Cell(mounting_height=0.1)), 1, 0.08, **options))
    )


@pytest.fixture
def real_arm(monkeypatch):
    """What the server sees of a real arm: its own calibration, and an OSError while it is disabled."""

    class Real(MujocoArm):
        real, enabled, resets = True, True, 0

        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.kinematics = Kinematics.from_urdf(Tree(describe_robot(Scene.of(Cell())).replace("0.1273", "0.1293")))

        def reset(self, ids, joints):
            self.resets += 1
            return super().reset(ids, joints)

        def step(self, reference):
            if not self.enabled:
                raise PermissionError("the arm is disabled")
            return super().step(reference)

    arm = Real(Scene.of(Cell(mounting_height=0.1)), 1, 0.08)
    monkeypatch.setattr("ur10_reach_env.server.serving.make_arm", lambda *_: arm)
    return arm


@pytest.mark.parametrize(("frame", "sign"), [("base_link", 1), ("base", -1)])
def test_a_known_pose_in_each_reference_frame(serve, frame, sign):
    state = Client(serve(reference_frame=frame, rs_mode="1object")).reset([0] * 6, **target(0.5, -0.25, 0.75))
    assert len(state.state_dict) == len(state.state) == 27
    assert state.state[:7] == [0.5, -0.25, 0.75, 0, 0, 0, 1]
    # From the UR10's DH table: a2 + a3, d4 + d6 and d1 - d5, with the flange facing sideways.
    np.testing.assert_allclose(state.state[19:22], [sign * 1.1843, sign * 0.2561, 0.0116], atol=1e-3)
    np.testing.assert_allclose(Rotation.from_quat(state.state[22:26]).apply([0, 0, 1]), [0, sign, 0], atol=1e-3)


def test_actions_and_the_flat_state_are_in_alphabetical_order(serve):
    client = Client(serve())
    client.reset(START[0])
    for _ in range(100):
        state = client.act([1.25, -2, 0.5, 0.1, -1, 0.3])
    assert len(state.state_dict) == 20
    np.testing.assert_allclose(state.state[:6], [1.25, -2, 0.5, 0.1, -1, 0.3], atol=1e-3)
    positions = [state.state_dict[f"{name}_joint_position"] for name in NAMES]
    np.testing.assert_allclose(positions, [0.5, -2, 1.25, 0.1, -1, 0.3], atol=1e-3)
    client.reset(START[0])
    client.call("SetState", State(state=state.state), Success)
    assert client.state().state[:6] == state.state[:6]


def test_an_action_moves_one_cycle_at_the_scaled_speed(serve):
    client = Client(serve(action_cycle_rate=10, max_velocity_scale_factor=0.1))
    client.reset(START[0])
    before, after = (client.act([1.5, -2.5, 3, 0, -1.4, 0]).state_dict["base_joint_position"] for _ in range(2))
    assert after - before == pytest.approx(np.radians(12) / 10, rel=0.01)
    assert client.state().state_dict["base_joint_position"] == after


@pytest.mark.parametrize("sim", ["mujoco", "gazebo"])
def test_the_table_collides_and_the_flag_stays_until_a_reset(serve, sim):
    table, empty = (Client(serve(sim=sim, z=1, world_name=world)) for world in (TABLE, "empty.world"))
    for client, collides in ((table, 1), (empty, 0)):
        assert not client.reset([0, -0.4, 0, 0, 0, 0]).state[-1]
        for shoulder in [0.2] * 25 + [-1] * 25:
            state = client.act([0, shoulder, 0, 0, 0, 0])
        assert state.state_dict["in_collision"] == collides
        assert not client.reset(START[0]).state[-1]


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        (lambda client: client.act([np.nan] * 6), "finite"),
        (lambda client: client.act([0] * 5), "6 numbers, not 5"),
        (lambda client: client.act([4, 0, 0, 0, 0, 0]), "elbow"),
        (lambda client: client.act([0] * 100_000), "larger than max"),
        (lambda client: client.reset([np.inf] * 6), "finite"),
        (lambda client: client.reset([0] * 6, **target(np.nan, 0, 0)), "finite"),
        (lambda client: client.reset([0] * 6, **target(0, 0, 0, "triangle_wave")), "fixed_position"),
        (lambda client: client.call("SetState", State()), "lacks base_joint_position"),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(serve, request_, reason):
    client = Client(serve(rs_mode="1object"))
    client.reset(START[0], **target(1, 0, 0))
    before = client.act([0] * 6)
    with pytest.raises(grpc.RpcError, match=reason):
        request_(client)
    assert client.state() == before
    assert client.act([0] * 6) != before


def test_a_client_cannot_act_in_the_episode_of_another(serve):
    address = serve()
    first, second = Client(address), Client(address)
    first.reset(START[0])
    second.reset(START[0])
    with pytest.raises(grpc.RpcError, match="another client"):
        first.act([0] * 6)
    assert second.act([0] * 6).success


def test_a_remote_arm_has_its_server_to_itself_until_it_closes(serve, connect, monkeypatch):
    address = serve()
    first, second = connect(address), connect(address)
    first.reset(FIRST, START)
    with monkeypatch.context() as patch:
        patch.setattr("ur10_reach_env.server.served_arm.WAIT_S", 0.01)
        with pytest.raises(OSError, match="another client is using"):
            second.reset(FIRST, START + 0.1)
        with pytest.raises(grpc.RpcError, match="another client is using"):
            Client(address).reset(START[0] + 0.1)
    np.testing.assert_allclose(first.step(Reference.at_rest(START)).position, START, atol=1e-6)
    first.close()
    assert (second.reset(FIRST, START + 0.1).position == START + 0.1).all()


@pytest.mark.parametrize(("sim", "preset"), [("mujoco", "default"), ("mujoco", "published"), ("gazebo", "default")])
def test_remote_episodes_equal_local_ones_bit_for_bit(serve, sim, preset):
    actions = np.random.default_rng(0).choice([-1, 1], (60, 2, 5))
    seen = []
    for arm in ({"sim": sim}, {"sim": "remote", "address": f"{serve(sim=sim)}, {serve(sim=sim)}"}):
        options = {"preset": preset, "max_steps": 25, "speed_scale": 1, "delay": (0, 0.1)}
        with closing(gymnasium.make_vec(ENV, 2, **options, **arm)) as env:
            seen.append([env.reset(seed=3)[0], *(env.step(action)[0] for action in actions)])
    np.testing.assert_array_equal(*seen)


def test_whatever_the_limits_allow_is_accepted(serve, connect):
    arm, limits = connect(serve()), Limits(UR10.speed, 14, 0.08, UR10.lower, UR10.upper)

    @settings(derandomize=True, deadline=None, max_examples=20, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.floats(-9, 9), min_size=1, max_size=30), st.floats(-3, 3))
    def check(speeds, angle):
        state = arm.reset(FIRST, angle * np.array([[2, 2, 1, 2, 2, 2]]))
        for speed in speeds:
            reference = limits.advance(state.reference, np.full((1, 6), speed))
            state = arm.step(reference)
            np.testing.assert_array_equal(state.reference, reference)

    check()


@pytest.mark.parametrize(
    ("position", "velocity", "reason"),
    [
        (START + 0.5, np.zeros((1, 6)), "jumps"),
        (START, np.full((1, 6), 2.0), "max_acceleration"),
        (START, np.full((1, 6), 4.0), "faster"),
        (START + 9, np.zeros((1, 6)), "within"),
        (START, np.full((1, 6), np.nan), "finite"),
        (START[:, :5], np.zeros((1, 6)), "6 numbers"),
    ],
)
def test_a_bad_reference_is_refused_and_changes_nothing(serve, connect, position, velocity, reason):
    address = serve()
    arm, before = connect(address), Client(address).state()
    arm.reset(FIRST, START)
    with pytest.raises(ValueError, match=reason):
        arm.step(Reference(position, velocity))
    assert Client(address).state() == before
    assert (arm.reset(FIRST, START + 0.1).position == START + 0.1).all()


@pytest.mark.parametrize("values", [{"action_cycle_rate": 25}, {"z": 1}, {"world_name": TABLE}])
def test_a_server_that_does_not_fit_the_task_is_refused(serve, values):
    with pytest.raises(ValueError, match=r"--action-cycle-rate 12\.5 --z 0\.1"):
        gymnasium.make(ENV, sim="remote", address=serve(**values))


@pytest.mark.parametrize(
    ("values", "fault"),
    [
        ({"robot": "ur12e"}, "has a ur12e, not a ur10e"),
        ({"tool_radius": 0.05}, "has another tool"),
        ({"tool_mass": 2}, "has a tool_mass of 2 kg"),
        ({"tool_centre": (0, 0, 0.1)}, "has its tool_centre at 0 0 0.1"),
        ({"boxes": []}, "lacks a box"),
        ({"boxes": [WALL, (1, 1, 1, 2, 2, 2)]}, "has a box more"),
        ({"bodies": [{"name": "globe", "shape": "sphere", "size": 0.1, "position": (1, 1, 1)}]}, "has a body more"),
        ({"bodies": [{"name": "camera", "shape": "sphere", "size": 0.03, "frame": "tool0"}]}, "has another tool"),
        ({"tool_shape": "cylinder"}, "has another tool"),
        ({"base_pose": (0, 0, 0, 0.01, 0, 0)}, "tilted otherwise"),
        ({"joint_limits": [(-3, 3)] * 6}, "has narrower joint limits"),
    ],
)
def test_a_server_with_another_cell_is_refused(serve, values, fault):
    with pytest.raises(ValueError, match=fault):
        RemoteArm([serve(**CELL | values)], Scene.of(Cell(**CELL)), 1, 0.08)


def test_the_options_in_a_refusal_start_a_server_that_fits(serve, stack):
    pole = {"name": "pole", "shape": "cylinder", "size": (0.03, 1), "position": (2, 1, 0), "frame": "room"}
    lab = {"gripper": "robotiq-2f85", "tool_radius": 0, "base_pose": (1, 0, 0, 0, 0.02, 1), "bodies": [pole]}
    cell = Cell(**CELL | lab, joint_limits=[(-3, 3)] * 6)
    scene = Scene.of(cell, [Body("crate", "box", (0.2, 0.2, 0.2), (1, 0, 0.1))])
    with pytest.raises(ValueError, match="start it with") as refusal:
        RemoteArm([serve()], scene, 1, 1 / 30)
    options = shlex.split(str(refusal.value).partition("start it with")[2])
    command = [sys.executable, "-c", "from ur10_rl.cli import main; main()", "serve", "--port", "0", *options]
    server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(server.terminate)
    address = re.search(r"127\.0\.0\.1:\d+", server.stdout.readline())[0]
    arm = stack.enter_context(closing(RemoteArm([address], scene, 1, 1 / 30)))
    assert arm.reset(FIRST, START).collision  # It leans into the wall.
    assert not arm.reset(FIRST, np.array([[0, -1.5, 0, 0, 0, 0]])).collision


@pytest.mark.parametrize("model", ["ur3", "ur3e", "ur5", "ur5e", "ur10", "ur10e", "ur16e"])
def test_each_ur_model_of_robo_gym_is_served(serve, model):
    client, robot = Client(serve(ur_model=model, max_velocity_scale_factor=0.1)), load_robot(model)
    np.testing.assert_allclose(client.state().state[12:15], robot.kinematics.tool_position(START)[0], atol=1e-6)
    for _ in range(5):
        state = client.act([1.5, -2.5, 0, 0, -1.4, 3])
    assert state.state_dict["wrist_3_joint_velocity"] == pytest.approx(0.1 * robot.speed[5], rel=0.01)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"boxes": [(-1, -1, 0, 1, 1, 1)]}, "the UR10 does not fit in this cell.*: .* touches box 1"),
        ({"boxes": [WALL], "start_pose": START[0]}, "at start_pose .* touches box 1"),
        ({"robot": "ur5", "ur_model": "ur3"}, "ur_model is ur3"),
        ({"z": 1, "mounting_height": 0}, "z is 1"),
    ],
)
def test_a_server_does_not_start_in_an_impossible_cell(serve, values, cause):
    with pytest.raises(ValueError, match=cause):
        serve(**values)


def test_a_real_arm_is_not_taken_to_stand_as_high_as_its_task():
    assert ServerSettings.parse({"task": "catch", "real_robot": True}).scene.mounting_height == 0
    assert ServerSettings.parse({"task": "catch"}).scene.mounting_height == 1


def test_each_arm_needs_a_server(serve):
    with pytest.raises(ValueError, match="2 different addresses"):
        gymnasium.make_vec(ENV, 2, sim="remote", address=serve())


def test_a_newer_server_is_refused(serve, connect, monkeypatch):
    monkeypatch.setattr("ur10_reach_env.server.arm_service.ARM_PROTOCOL", 99)
    with pytest.raises(ValueError, match="upgrade"):
        connect(serve())


def test_another_arm_at_the_same_address_is_not_driven(serve, connect, real_arm):
    real_arm.real = False
    arm = connect(serve())
    real_arm.real = True
    with pytest.raises(ConnectionError, match="another arm"):
        arm.reset(FIRST, START)


def test_an_absent_server_is_named_with_the_fix(connect):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match="ur10-rl serve"):
            connect(f"127.0.0.1:{unused.getsockname()[1]}")


def test_a_server_that_hangs_times_out(serve, connect, real_arm):
    arm, release = connect(serve(), timeout=0.2), threading.Event()
    real_arm.reset = lambda *_: release.wait(30)
    with pytest.raises(TimeoutError, match="did not answer"):
        arm.reset(FIRST, START)
    release.set()


def test_clients_learn_of_a_dead_gazebo_and_go_on_after_a_reset(serve, connect):
    before = set(psutil.Process().children(recursive=True))

    def kill_gazebo():
        (server,) = (it for it in set(psutil.Process().children(recursive=True)) - before if it.name() == "gzserver")
        server.kill()

    address = serve(sim="gazebo")
    client = Client(address)
    kill_gazebo()
    for _ in range(2):
        with pytest.raises(grpc.RpcError, match="episode is lost"):
            client.act([0] * 6)
    client.reset(START[0])
    assert client.act([0] * 6).success
    arm = connect(address)
    state = arm.reset(FIRST, START)
    kill_gazebo()
    assert arm.step(state.reference).lost
    assert not arm.step(arm.reset(FIRST, START).reference).lost


def test_a_real_arm_stays_real_through_the_server(serve, connect, real_arm):
    address = serve(real_robot=True)
    with pytest.raises(ValueError, match="allow_exploration"):
        gymnasium.make(ENV, sim="remote", address=address)
    assert real_arm.resets == 0
    arm = connect(address)
    assert (arm.kinematics.tool_pose(START) == real_arm.kinematics.tool_pose(START)).all()
    arm.reset(FIRST, START)
    with pytest.raises(ValueError, match="faster"):  # Than max_velocity_scale_factor allows.
        arm.step(Reference(START + 0.04, np.ones((1, 6))))
    real_arm.enabled = False
    with pytest.raises(OSError, match="the arm is disabled"):
        arm.step(arm.reset(FIRST, START).reference)


def test_a_port_is_not_shared_and_is_on_loopback(serve):
    port = int(serve().split(":")[1])
    listening = [it.laddr for it in psutil.Process().net_connections() if it.status == "LISTEN"]
    assert {it.ip.removeprefix("::ffff:") for it in listening if it.port == port} == {"127.0.0.1"}
    with pytest.raises(OSError, match="Choose another port"):
        serve(server_port=port)
