import grpc
import psutil
import pytest

from ur10_reach_env.arms.remote import RemoteArm
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.server.manager import ManagerSettings, managing
from ur10_reach_env.server.messages import MANAGER_SERVICE, RobotServer

LAUNCH = "roslaunch ur_robot_server ur_robot_server.launch"
CELL = {"robot": "ur5e", "mounting_height": 0, "boxes": [(-0.6, -2, 0, -0.5, 2, 2)]}


@pytest.fixture
def ask(request):
    settings = ManagerSettings.parse({"sim": "mujoco", "port": 0, "max_servers": 2} | getattr(request, "param", {}))
    with managing(settings) as listener, grpc.insecure_channel(listener.address) as channel:

        def ask(method, **fields):
            call = channel.unary_unary(f"/{MANAGER_SERVICE}/{method}", None, RobotServer.FromString)
            return call(RobotServer(**fields).SerializeToString(), timeout=120)

        yield ask


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("roslaunch mir100_robot_server sim_robot_server.launch", "only UR arms"),
        ("", "only UR arms"),
        (f"{LAUNCH} ur_model:=ur4", "'ur16e', not 'ur4'"),
        (f"{LAUNCH} rs_mode:=1moving1point_2_2_4_voxel", "no camera"),
        (f"{LAUNCH} camera1_gazebo:=True", "no camera"),
        (f"{LAUNCH} world_name:=isaactabletop_sphere50_no_collision.world ee_frame:=tool1", "IsaacReach"),
        (f"{LAUNCH} ee_frame:=tool1", "IsaacReach"),
        (f"{LAUNCH} rs_mode:=2objects2points", "one object at most"),
        (f"{LAUNCH} n_objects:=2.0", "one object at most"),
        (f"{LAUNCH} object_1_frame:=second", "one object at most"),
        (f"{LAUNCH} object_trajectory_file_name:=splines_ur5", "AvoidanceRaad2022TestUR"),
        (f"{LAUNCH} target_mode:=moving", "target_mode"),
        (f"{LAUNCH} action_mode:=delta_pos", "'abs_pos', not 'delta_pos'"),
        (f"{LAUNCH} ee_frame:=gripper", "'tool0', not 'gripper'"),
        (f"{LAUNCH} roll:=3.14", "upright"),
        (f"{LAUNCH} pitch:=1.57", "upright"),
        (f"{LAUNCH} world_name:=tabletop_sphere50_no_collision.world yaw:=1", "yaw"),
        (f"{LAUNCH} world_name:=../box.world", "unknown world"),
        (f"{LAUNCH} action_cycle_rate:=nan", "finite"),
        (f"{LAUNCH} action_cycle_rat:=10", "did you mean 'action_cycle_rate'"),
        (f"{LAUNCH} real_robot:=True", "simulations only"),
        (f"{LAUNCH} sim:=ros_control", "unknown launch argument"),
        (f"{LAUNCH} host:=127.0.0.2", "unknown launch argument"),
        (f"{LAUNCH} && true", "name:=value"),
        (LAUNCH + " " * 5000, "longer than"),
    ],
    ids=lambda text: text[-24:].strip(),
)
def test_what_cannot_be_provided_is_refused_with_the_reason(ask, command, reason):
    answer = ask("StartNewServer", cmd=command)
    assert not answer.success
    assert reason in answer.info


@pytest.mark.parametrize("ask", [{"sim": "gazebo"}], indirect=True)
def test_a_server_that_cannot_start_says_why(ask, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert "DISPLAY is not set" in ask("StartNewServer", cmd=LAUNCH, gui=True).info


def test_servers_are_limited_and_stopped(ask):
    before = set(psutil.Process().children())
    first, second, third = (ask("StartNewServer", cmd=f"{LAUNCH}   n_objects:=1.0 rviz_gui:=True") for _ in range(3))
    assert first.port != second.port
    assert (first.success, second.success, third.success) == (True, True, False)
    assert "--max-servers" in third.info
    assert ask("KillServer", port=first.port).success
    assert "no server" in ask("KillServer", port=first.port).info
    assert ask("StartNewServer", cmd=LAUNCH).success
    assert ask("KillAllServers").success
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize("ask", [CELL], indirect=True)
def test_servers_stand_in_the_cell_of_the_manager(ask):
    assert "the cell's robot is ur5e" in ask("StartNewServer", cmd=f"{LAUNCH} ur_model:=ur10").info
    port = ask("StartNewServer", cmd=f"{LAUNCH} ur_model:=ur5e z:=0.1").port
    RemoteArm([f"127.0.0.1:{port}"], Scene.of(Cell(**CELL)), 1, 0.08).close()
