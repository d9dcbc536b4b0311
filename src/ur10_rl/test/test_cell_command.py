"""`ur10-rl cell`, on small files of each kind."""

import numpy as np
import pytest
import trimesh
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from ur10_reach_env.robots.joints import JOINTS
from ur10_reach_env.robots.model import ROBOTS
from ur10_reach_env.robots.poses import to_transform
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.importing.solids import CORNERS, moved
from ur10_reach_env.scene.importing.urdf import Urdf
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot
from ur10_rl.cli import main

CUBE = '<box size="0.1 0.1 0.1"/>'


def link(name, parent, geometry="", xyz="0 0 0", rpy="0 0 0", kind="fixed", joint="", inside=""):
    collision = geometry and f"<collision><geometry>{geometry}</geometry></collision>"
    return (
        f'<link name="{name}">{collision}{inside}</link><joint name="to_{name}" type="{kind}"><parent link="{parent}"/>'
        f'<child link="{name}"/><origin xyz="{xyz}" rpy="{rpy}"/>{joint}</joint>'
    )


def arm(prefix="", xyz="0 0 0.8", rpy="0 0 0", **cell):
    text = describe_robot(Scene.of(Cell(**{"robot": "ur5e"} | cell))).partition(">")[2].removesuffix("</robot>")
    for start in ('<link name="', '<joint name="', ' link="'):
        text = text.replace(start, start + prefix)
    mount = f'<parent link="world"/><child link="{prefix}base_link"/><origin xyz="{xyz}" rpy="{rpy}"/>'
    return f'{text}<joint name="{prefix}mount" type="fixed">{mount}</joint>'


def urdf(*parts):
    return f'<robot name="lab"><link name="world"/>{"".join(parts)}</robot>'


@pytest.fixture
def cell(tmp_path, monkeypatch, capsys):
    """Writes the files, runs the command on them, and gives the cell's keys with the bodies by name, or the error."""
    monkeypatch.chdir(tmp_path)

    def run(files, *options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        status = main(["cell", *files, "--out", "cell.yaml", *" ".join(options).split()])
        run.said, error = capsys.readouterr()
        if status:
            return error
        values = yaml.safe_load((tmp_path / "cell.yaml").read_text())
        Cell.parse(values)
        return values | {"bodies": {body.pop("name"): body for body in values.get("bodies", ())}}

    return run


def test_a_urdf_gives_the_arm_its_place_the_room_and_the_tool(cell):
    mass = '<inertial><origin xyz="0 0 0.01"/><mass value="0.9"/></inertial>'
    lab = urdf(
        arm(),
        link("table", "world", '<box size="1.2 0.8 0.04"/>', "0.3 0 0.78"),
        link("pole", "table", '<cylinder radius="0.03" length="1"/>', "0.3 0.3 0.5", "0 0.1 0"),
        link("hand", "tool0", '<sphere radius="0.04"/>', "0 0 0.05", inside=mass),
        link("tcp", "hand", xyz="0 0 0.04"),
        link("cable", "forearm_link", CUBE),
        link("logo", "world", inside=f"<visual><geometry>{CUBE}</geometry></visual>"),
    )
    assert cell({"lab.urdf": lab}) == {
        "robot": "ur5e",
        "mounting_height": 0.8,
        "tool_offset": [0, 0, 0.09],
        "tool_mass": 0.9,
        "tool_centre": [0, 0, 0.06],
        "bodies": {
            "table": {"shape": "box", "size": [1.2, 0.8, 0.04], "position": [0.3, 0, -0.02]},
            "pole": {"shape": "cylinder", "size": [0.03, 1], "position": [0.6, 0.3, 0.48], "rpy": [0, 0.1, 0]},
            "hand": {"shape": "sphere", "size": 0.04, "position": [0, 0, 0.05], "frame": "tool0"},
        },
    }
    assert "Left out 'cable'" in cell.said and "Left out 'logo'" in cell.said
    assert len(np.unique(np.array(Image.open("cell.png")))) > 50
    assert main(["evaluate", "reach", "--config", "cell.yaml", "--episodes", "2"]) == 0


@pytest.mark.parametrize("robot", ROBOTS)
def test_an_arm_alone_has_no_bodies(robot):
    assert Urdf(urdf(arm(robot=robot))).surroundings().solids == []


def test_an_arm_on_a_wall_keeps_its_pose(cell):
    lab = {"lab.urdf": urdf(arm(xyz="0 1 1.2", rpy="0 1.5 0"), link("crate", "world", CUBE, "0.5 1 0.05"))}
    written = cell(lab)
    assert written["base_pose"] == [0, 1, 1.2, 0, 1.5, 0]
    assert written["bodies"]["crate"] == {
        "shape": "box",
        "size": [0.1] * 3,
        "position": [0.5, 1, 0.05],
        "frame": "room",
    }
    assert cell(lab, "--mounting-height 2 --overwrite")["base_pose"] == [0, 1, 2, 0, 1.5, 0]


def test_an_old_description_may_end_in_ee_link(cell):
    old = arm().replace('"tool0"', '"unused"').replace('"flange"', '"ee_link"')
    hand = cell({"lab.urdf": urdf(old, link("hand", "ee_link", CUBE, "0.06 0 0"))})["bodies"]["hand"]
    assert (hand["position"], hand["frame"]) == ([0, 0, 0.06], "tool0")


def test_a_shape_beside_urs_mesh_on_a_moving_link_is_named(cell):
    shapes = "".join(
        f"<collision><geometry>{each}</geometry></collision>" for each in ('<mesh filename="a.stl"/>', CUBE)
    )
    assert not cell(
        {"lab.urdf": urdf(arm()).replace('<link name="forearm_link">', f'<link name="forearm_link">{shapes}')}
    )["bodies"]
    assert "Left out the shapes of 'forearm_link'" in cell.said


def test_options_override_the_files(cell):
    options = "--tool-offset 0 0 0.1 --tool-radius 0.02 --start-pose 0 -1.5 1.5 0 0 0 --base-pose 1 0 0.5 0 0 0"
    written = cell({"lab.urdf": urdf(arm(), link("crate", "world", CUBE, "0.6 0 1"))}, options)
    assert (written["base_pose"], written["tool_offset"]) == ([1, 0, 0.5, 0, 0, 0], [0, 0, 0.1])
    assert written["bodies"]["crate"]["position"] == [0.6, 0, 0.2]


def test_a_calibration_is_kept_and_another_model_refused(cell):
    numbers = np.array(Scene.of(Cell(robot="ur5e")).robot.kinematics.calibration)
    numbers[2, 0] += 0.002
    lab = {"lab.urdf": urdf(arm(kinematics=numbers.tolist()))}
    assert "of a UR5e or UR7e" in cell(lab, "--robot ur10")
    written = cell(lab, "--robot ur7e")
    assert (written["robot"], written["kinematics"][2][0]) == ("ur7e", pytest.approx(-0.423))


def test_of_two_arms_one_is_chosen_and_the_other_base_is_an_obstacle(cell):
    lab = {"lab.urdf": urdf(arm("left_"), arm("right_", "1 0 0.8"))}
    assert "--prefix, out of ['left_', 'right_']" in cell(lab)
    bodies = cell(lab, "--prefix left_")["bodies"]
    assert bodies and all(name.startswith("right_base_link") for name in bodies)
    assert "Left out 'right_forearm_link': it moves with another robot" in cell.said


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(["revolute", "prismatic", "continuous"]), st.booleans())
def test_a_finger_is_enclosed_over_its_range(seed, kind, mimics):
    rng = np.random.default_rng(seed)
    end, origins = (
        0.04 if kind == "prismatic" else rng.uniform(0.3, 3),
        rng.uniform(-0.1, 0.1, (2, 6)) * (1, 1, 1, 9, 9, 9),
    )
    limit, mimic = f'<axis xyz="0 0 2"/><limit lower="0" upper="{end}"/>', '<mimic joint="to_knuckle" multiplier="-1"/>'
    places = [[" ".join(map(str, half)) for half in (row[:3], row[3:])] for row in origins]
    lab = urdf(
        arm(),
        link("knuckle", "tool0", "", *places[0], kind, limit),
        link("finger", "knuckle", CUBE, *places[1], "revolute", limit + mimic * mimics),
    )
    (box,) = Urdf(lab).surroundings().solids
    for first, second in rng.random((100, 2)) * ((2 * np.pi if kind == "continuous" else end), end):
        knuckle = to_transform(first * np.eye(6)[2 if kind == "prismatic" else 5])
        finger = to_transform([0, 0, 0, 0, 0, -first if mimics else second])
        pose = to_transform(origins[0]) @ knuckle @ to_transform(origins[1]) @ finger
        assert box.contains(moved(CORNERS * 0.05, pose)).all()


@pytest.mark.parametrize("where", ["beside", "ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH"])
def test_a_package_is_found_and_its_mesh_scaled(cell, tmp_path, monkeypatch, where):
    folder = (
        tmp_path / {"beside": "parts", "ROS_PACKAGE_PATH": "ws/repo/x", "AMENT_PREFIX_PATH": "ws/share/parts"}[where]
    )
    folder.mkdir(parents=True)
    (folder / "package.xml").write_text("<package><name>parts</name></package>")
    trimesh.creation.box([100, 200, 300]).export(folder / "Crate.STL")
    monkeypatch.setenv(where, str(tmp_path / "ws"))
    crate = '<mesh filename="package://parts/Crate.STL" scale="0.001 0.001 -0.002"/>'
    bodies = cell({"lab/lab.urdf": urdf(arm(), link("crate", "world", crate, "0.6 0 1"))})["bodies"]
    assert bodies["crate"]["size"] == pytest.approx([0.1, 0.2, 0.6], abs=0.001)


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "obj", "ply", "dae"])
def test_a_mesh_in_millimetres_is_refused_until_its_unit_is_known(cell, kind):
    content = trimesh.creation.box(bounds=[(-500, -400, 0), (500, 400, 750)]).export(file_type=kind)
    bench, options = {f"bench.{kind[:3]}": content}, "--robot ur3e --base-pose 0 0 0.75 0 0 0"
    assert "1000 m across" in cell(bench, options)
    if kind == "dae":
        bench["bench.dae"] = content.replace(b"<up_axis>", b'<unit name="mm" meter="0.001"/><up_axis>')
    body = cell(bench, options, "--mesh-unit mm")["bodies"]["bench"]
    assert [*body["size"], *body["position"]] == pytest.approx([1, 0.8, 0.75, 0, 0, 0.375], abs=0.001)
    assert body["frame"] == "room"


SHEET = "v 1 0 0\nv 2 0 0\nv 1 1 0\nv 2 1 0\nvn 0 0 1\nf 1 2 3\nf 2 3 4\n"


@pytest.mark.parametrize(
    "last", ["f 2 3 4", "f 2//1 3//1 4//1\r\n# end", "f -3 -2 -1\n", "f 2 3 \\\n4\n", "f 2 3 4\nv 1 0 1\nl 1 5\n"]
)
def test_a_whole_obj_may_end_in_any_way(cell, last):
    assert cell({"sheet.obj": SHEET.replace("f 2 3 4\n", last)})["bodies"]


def test_a_stray_vertex_does_not_make_an_obj_cut_short(cell):
    ball = trimesh.creation.icosphere(2, 0.02).apply_translation((1, 0, 0)).export(file_type="obj")
    assert "cut short" in cell({"ball.obj": ball[: len(ball) * 3 // 4]})
    assert cell({"ball.obj": ball.replace("\nf ", "\nv 0 0 0\nf ", 1)})["bodies"]


LISTED = """
world:
  collision_objects:
    - id: can 1
      header: {frame_id: world}
      pose: {position: [0.5, 0, 0], orientation: [0, 0, 1, 1]}
      primitives: [{type: cylinder, dimensions: [0.2, 3e-2]}]
      primitive_poses: [{position: [0.1, 0, 0.1], orientation: [0, 0, 0, 1]}]
"""
ECHOED = """
world:
  collision_objects:
    - id: "can 1"
      header: {seq: 0, frame_id: "/world"}
      pose: {position: {x: 0.5, y: 0.0, z: 0.0}, orientation: {x: 0.0, y: 0.0, z: 0.70710678, w: 0.70710678}}
      primitives: [{type: 3, dimensions: [0.2, 0.03]}]
      primitive_poses: [{position: {x: 0.1, y: 0.0, z: 0.1}, orientation: {x: 0.0, y: 0.0, z: 0.0, w: 0.0}}]
      operation: 0
---
"""
NEW_TEXT = (
    "lab\n* can 1\n0.5 0 0\n0 0 1 1\n1\ncylinder\n0.03 0.2\n0.1 0 0.1\n0 0 0 1\n0 0 0 0\n1\nlid\n0 0 0\n0 0 0 1\n.\n"
)
OLD_TEXT = "lab\r\n* can 1\r\n1\r\ncone\r\n0.03 0.2\r\n0.5 0.1 0.1\r\n0 0 1 1\r\n0 0 0 0\r\n.\r\n"


@pytest.mark.parametrize("file", [{"a.yaml": LISTED}, {"a.yml": ECHOED}, {"a.scene": NEW_TEXT}, {"a.scene": OLD_TEXT}])
def test_every_layout_of_a_planning_scene_gives_the_same(cell, file):
    can = {"shape": "cylinder", "size": [0.03, 0.2], "position": [0.5, 0.1, 0.1], "rpy": [0, 0, 1.570796]}
    assert cell(file)["bodies"] == {"can_1": can | {"frame": "room"}}


def test_a_scene_takes_its_frames_from_the_urdf(cell):
    held = "{id: ball, primitives: [{type: sphere, dimensions: [0.03]}], primitive_poses: [{position: [0, 0, 0.1]}]}"
    scene = LISTED + f"robot_state: {{attached_collision_objects: [{{link_name: hand, object: {held}}}]}}"
    assert "names the frame 'hand'" in cell({"scene.yaml": scene})
    bodies = cell({"scene.yaml": scene, "lab.urdf": urdf(arm(), link("hand", "tool0", xyz="0 0 0.05"))})["bodies"]
    assert bodies["can_1"]["position"] == [0.5, 0.1, -0.7]
    assert (bodies["ball_1"]["position"], bodies["ball_1"]["frame"]) == ([0, 0, 0.15], "tool0")


def test_a_scene_may_hold_meshes_and_planes(cell):
    corners = "0.5 0 0\n0.6 0 0\n0.5 0.1 0\n0.5 0 0.1\n0 2 1\n0 1 3\n0 3 2\n1 2 3"
    rest = "0 0 0\n0 0 0 1\n0 0 0 0"
    text = f"lab\n* wedge\n1\nmesh\n4 4\n{corners}\n{rest}\n* wall\n1\nplane\n2 0 0 1.6\n{rest}\n.\n"
    bodies = cell({"a.scene": text})["bodies"]
    assert bodies.pop("wall")["position"] == [-0.8, 0, 0]
    assert bodies and all(np.allclose(body["position"], (0.55, 0.05, 0.05), atol=0.06) for body in bodies.values())


@pytest.mark.parametrize(("ending", "angle"), [("_joint", "!degrees {}90"), ("", "{}1.5707963")])
def test_joint_limits_narrow_those_of_the_urdf(cell, ending, angle):
    entry = f"{{has_position_limits: true, min_position: {angle.format('-')}, max_position: {angle.format('')} }}"
    entries = [entry] * 5 + ["{has_position_limits: false}"]
    lines = [f"  {name.removesuffix('_joint')}{ending}: {each}" for name, each in zip(JOINTS, entries, strict=True)]
    files = {"limits.yaml": "\n".join(["joint_limits:", *lines]), "lab.urdf": urdf(arm(joint_limits=[(-1, 3)] * 6))}
    assert cell(files)["joint_limits"] == [[-1, 1.5708]] * 5 + [[-1, 3]]
    assert cell({"limits.yaml": files["limits.yaml"]}, "--overwrite").keys() == {"robot", "joint_limits", "bodies"}


def test_what_is_out_of_reach_does_not_count_toward_the_limit(cell):
    def cubes(x):
        return {"lab.urdf": urdf(arm(), *(link(f"c{n}", "world", CUBE, f"{x} 0 {n / 300}") for n in range(257)))}

    assert "257 shapes near the arm, and the cell has room for 256" in cell(cubes(1))
    assert cell(cubes(5))["bodies"] == {}
    assert "beyond the arm's reach, of: c0, c1" in cell.said


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.urdf",
            urdf(arm(), link("x", "world", '<mesh filename="package://no/x.stl"/>')),
            "'x', the mesh package://no",
        ),
        ("a.urdf", urdf(arm(), link("x", "world", '<box size="1,0 1 1"/>')), "needs 3 finite numbers"),
        ("a.urdf", urdf(arm(), link("x", "world", '<box size="-1 1 1"/>')), "none of them negative"),
        ("a.urdf", urdf(arm(), link("x", "nowhere", CUBE)), "'to_x' needs two links that exist"),
        ("a.urdf", urdf(arm(), link("x", "world", '<box size="3 3 0.1"/>', "0 0 0.95")), "no free pose, as the"),
        ("a.urdf", urdf(arm(xyz="0 0 -1")), "below the floor"),
        ("a.urdf", urdf(arm())[:-20], "not valid XML"),
        ("a.xacro", '<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:ur/></robot>', "Expand it first"),
        ("a.xml", "<sdf/>", "no URDF"),
        ("a.stl", b"\0" * 90, "damaged"),
        ("a.obj", SHEET + "v 0 0 1\n", "cut short"),
        ("a.obj", SHEET + "f 1 2", "cut short"),
        ("a.obj", SHEET.removesuffix("f 2 3 4\n"), "cut short"),
        ("a.dae", "<COLLADA", "damaged"),
        ("a.step", "", "must end in one of"),
        ("a.scene", NEW_TEXT[:-2], "cut short"),
        ("a.scene", NEW_TEXT.replace("0.03 0.2", "0.03"), "line 7 needs 2 numbers"),
        ("a.yaml", LISTED.replace("0.5", ".nan"), "pose.position.0"),
        ("a.yaml", LISTED.replace("position", "positon"), "positon"),
        ("a.yaml", LISTED.replace("cylinder", "torus"), "type torus"),
        ("a.yaml", LISTED + LISTED, "duplicate key"),
        ("a.yaml", "robot: ur5", "no 'world'"),
        ("a.yaml", "joint_limits: {shoulder_pan: {min_position: -90, max_position: 90}}", "!degrees"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_the_cause_and_nothing_is_written(cell, tmp_path, name, content, cause):
    assert cause in cell({name: content})
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["cell.yaml", "cell.png"])
def test_no_file_is_replaced_unasked(cell, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert f"{name} exists already" in cell({"a.yaml": LISTED})
    assert "none of those read" in cell({"a.yaml": LISTED}, "--out a.yaml --overwrite")
    assert (tmp_path / name).read_text() == "mine"
    assert cell({"a.yaml": LISTED}, "--overwrite")["bodies"]
