from unittest.mock import Mock

import c3d
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ball_trajectory.ballistics import GRAVITY, BallState
from ball_trajectory.recordings import bags, read_throws
from ball_trajectory.recordings.reading import MAX_BYTES, MAX_SEARCHED_BYTES, Reading
from ball_trajectory.scenarios import load_scenario
from ball_trajectory.settings import ThrowSettings

HARD = load_scenario("hard").throws(100, seed=31)
NOISY = HARD.path + np.random.default_rng(0).normal(0, 0.002, HARD.path.shape)
ROWS = np.column_stack([HARD.sample_times, NOISY[0]])[:80].round(5)


def as_text(rows):
    return "time,x,y,z\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


CLEAN = as_text(ROWS)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "flight.csv").write_text(text)
        (flight,) = read_throws(tmp_path / "flight.csv", Reading(**options))
        return flight

    return read


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(CLEAN.replace(",", ";").replace(".", ","), id="decimal commas"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param(CLEAN.replace(",", "   "), id="spaces"),
        pytest.param("\ufeffThrow 7, lab\n\n" + CLEAN.replace("time,x,y,z", "Time (s), X [m],Y,Z"), id="title"),
        pytest.param(CLEAN.replace("\n", ",note\r\n"), id="extra column"),
        pytest.param(CLEAN.replace("\n", "\n,,,\n\n") + "0.9,,,\n0.91,nan,nan,nan\n", id="empty rows"),
        pytest.param(CLEAN + "0.8,0,0,0\n0.81,0.0,-0.0,0.0\n", id="zeros when lost"),
        pytest.param(as_text(ROWS[:, ::-1]).replace("time,x,y,z", "z,y,x,t"), id="column order"),
        pytest.param(as_text(np.random.default_rng(0).permutation(np.vstack([ROWS, ROWS]))), id="shuffled twice"),
        pytest.param(as_text(ROWS[np.r_[:20, 21:50, 20, 50:80]]), id="late row"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_flight(read, text):
    flight = read(text)
    np.testing.assert_array_equal(np.column_stack([flight.times, flight.positions]), ROWS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (as_text(ROWS * [1, 1000, 1000, 1000]), "millimetres"),
        (as_text(ROWS[:6] * [1, 1000, 1000, 1000]), "millimetres"),
        (as_text(ROWS * [1, 100, 100, 100]), "centimetres"),
        (as_text(ROWS * [1000, 1, 1, 1]), "milliseconds"),
        (as_text(ROWS[:, [0, 1, 3, 2]]), "its y axis points up"),
        (as_text(ROWS[:, [0, 3, 1, 2]]), "its x axis points up"),
        (as_text(ROWS * [1, 1, 1, -1]), "its -z axis points up"),
        (as_text(ROWS * [1, 0, 0, 0] + 1), "not in free flight"),
        (as_text(np.column_stack([ROWS[:, 0], np.sin(ROWS[:, :1] * [1, 2, 3])])), "not in free flight"),
        (as_text(np.vstack([ROWS[:40], ROWS[40:] - [0.305, 0, 0, 0]])), "clock jumps back"),
        (as_text(np.column_stack([ROWS[:, 0].round(1), ROWS[:, 1:]])), "share a time"),
        (CLEAN.replace(".", ","), "line 2: it has 8 values"),
        (CLEAN.replace("0.05,", "soon,", 1), "line 7: time is 'soon'"),
        (CLEAN.replace("z", "z,x"), "more than one column for x"),
        (CLEAN.replace("z", "w"), "no header"),
        ("time,x,y,z\n", "0 usable samples"),
        ("time,x,y,z\n0,1,,1\n", "no values for y"),
        ("", "no header"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_what_is_wrong_with_a_file_is_named(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize("samples", [3, 5, 8, 12, 30, 80])
def test_noise_and_outliers_raise_no_false_alarm(read, samples):
    for positions in NOISY[:40].copy():
        positions[[20, 41]] += 0.5
        assert len(read(as_text(np.column_stack([HARD.sample_times, positions])[:samples]))) == samples


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ValueError, match="larger than 4 GB"):
        read_throws(tmp_path / "huge.csv")


def lines(template):
    """A line for each of ROWS. Capitals are millimetres, and `frame` counts from 1."""
    return "".join(
        template.format(
            t=t,
            x=x,
            y=y,
            z=z,
            X=1e3 * x,
            Y=1e3 * y,
            Z=1e3 * z,
            minus_Y=-1e3 * y,
            frame=frame,
            ns=round(t * 1e9) + 10**9,
        )
        + "\n"
        for frame, (t, x, y, z) in enumerate(ROWS.tolist(), 1)
    )


MOTIVE = (
    (
        "Format Version,1.23,Take Name,take,Rotation Type,XYZ,Length Units,Millimeters\n\n"
        ",Type" + ",Rigid Body" * 6 + ",Marker" * 3 + "\n,Name" + ",Ball" * 6 + ",Ball:Marker1" * 3 + "\n,ID\n"
        "," + ",Rotation" * 3 + ",Position" * 6 + "\nFrame,Time (Seconds)" + ",X,Y,Z" * 3 + "\n"
    )
    + lines("{frame},{t},10,20,30,{X},{Z},{minus_Y},,,")
    + "81,0.8,,,,,,,1,2,3\n"
)
VICON = (
    (
        "Devices\n1000\n,,Plate\nFrame,Sub Frame,Fx\n,,N\n" + "1,0,0.5\n" * 300 + "\n"
        "Trajectories\n100\n,,Lab:Hand,,,Lab:Ball,,,\nFrame,Sub Frame,X,Y,Z,X,Y,Z\n,,mm,mm,mm,mm,mm,mm\n"
    )
    + lines("{frame},0,,,,{X},{Y},{Z}")
    + "\n81,0,1,2,3\n\nSegments\n100\n"
)
QUALISYS = "NO_OF_FRAMES\t80\nFREQUENCY\t100\nMARKER_NAMES\t\t\n"
NAMES_ONLY = "NO_OF_FRAMES\t80\nNO_OF_MARKERS\t2\nFREQUENCY\t100\nMARKER_NAMES\tPost X\tBall\n"
MOTIVE_1_21 = (
    "Format Version,1.21,Take Name,take,Length Units,Meters\n\n"
    + "".join(
        "," + f",{body}" * 7 + f",{marker}" * 3 + "\n"
        for body, marker in (("Rigid Body", "Rigid Body Marker"), ("Ball", "Ball_1"), ("A1", "A1"))
    )
    + ","
    + ",Rotation" * 4
    + ",Position" * 6
    + "\nFrame,Time,X,Y,Z,W,X,Y,Z,X,Y,Z\n"
    + lines("{frame},{t},0,0,0,1" + ",{x},{z},{minus_Y}e-3" * 2)
)
TRC = (
    "PathFileType\t4\t(X/Y/Z)\tlob.trc\n"
    "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames\n"
    "100\t100\t80\t2\tmm\t100\t1\t80\nFrame#\tTime\tPost\t\t\tBall\t\t\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n\n"
)
TRC_ROWS = lines("{frame}\t{t}\t1\t2\t3\t{X}\t{Y}\t{Z}")
ROSTOPIC = "%time,field.header.stamp,field.child_frame_id," + ",".join(
    f"field.transform.translation.{a}" for a in "xyz"
)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        pytest.param(MOTIVE, {}, id="motive"),
        pytest.param(VICON, {"body": "ball"}, id="vicon"),
        pytest.param(
            QUALISYS + "Frame\tTime" + "\t X\t Y\t Z" * 2 + "\t\n" + lines("{frame}\t{t}\t0\t0\t0\t{X}\t{Y}\t{Z}"),
            {"body": "2"},
            id="qualisys",
        ),
        pytest.param(QUALISYS + "a X\ta Y\ta Z\n" + lines("{X}\t{Y}\t{Z}"), {}, id="qualisys without times"),
        pytest.param(VICON, {}, id="the only body that flies"),
        pytest.param(MOTIVE_1_21, {}, id="motive 1.21"),
        pytest.param(NAMES_ONLY + TRC_ROWS, {}, id="marker names"),
        pytest.param(NAMES_ONLY + lines("\t\t\t{X}\t{Y}\t{Z}\t"), {"body": "Ball"}, id="marker names without times"),
        pytest.param(TRC + TRC_ROWS, {"body": "Ball"}, id="trc"),
        pytest.param(
            TRC.replace("\t\t", "\t").replace("\t\t", "\t") + TRC_ROWS, {"body": "Ball"}, id="trc without gaps"
        ),
        pytest.param(TRC.replace("\t80\t2", "\t\t80\t\t2") + TRC_ROWS, {}, id="trc with padding"),
        pytest.param(TRC + TRC_ROWS, {"columns": ("2", "6", "7", "8"), "unit": "mm"}, id="numbers in the header"),
        pytest.param(ROSTOPIC + "\n" + lines("7,{ns},ball,{x},{y},{z}"), {}, id="rostopic"),
        pytest.param(ROSTOPIC + "\n" + lines("{ns},0,ball,{x},{y},{z}"), {}, id="rostopic without stamps"),
        pytest.param("t [ns],x (mm),y (mm),z (mm)\n" + lines("{ns},{X},{Y},{Z}"), {}, id="units in the header"),
        pytest.param("# when a b c\n" + lines("{t} {x} {y} {z}"), {"columns": ("when", "a", "b", "c")}, id="names"),
        pytest.param(
            lines("{X};{Z};{minus_Y};{ns}"),
            {"columns": ("4", "1", "2", "3"), "unit": "mm", "up": "y", "time_unit": "ns"},
            id="numbers",
        ),
    ],
)
def test_a_trackers_export_gives_the_clean_flight(read, text, options):
    flight = read(text, **options)
    np.testing.assert_allclose(np.column_stack([flight.times - flight.times[0], flight.positions]), ROWS, atol=1e-9)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (TRC + lines("{frame}\t{t}" + "\t{X}\t{Y}\t{Z}" * 2), {}, "several of its bodies fly; .* from Post, Ball"),
        (TRC + lines("{frame}\t{t}" + "\t1\t2\t3" * 2), {}, "none of its bodies .* from Post, Ball"),
        (TRC + lines("{frame}\t{t}\t1\t2\t3\t{X}\t{Z}\t{minus_Y}"), {}, "if it is Ball, .* give --up=y"),
        (TRC + TRC_ROWS, {"unit": "m", "body": "Ball"}, "give --unit=mm"),
        (TRC + TRC_ROWS, {"columns": ("Time", "X2", "Y2", "Z2")}, "from the numbers 1 to 8"),
        (NAMES_ONLY + lines("1\t2\t3\t0\t{X}\t{Y}\t{Z}"), {}, "7 values, which do not fit NO_OF_MARKERS 2"),
        (NAMES_ONLY + lines("1\t2\t3\t{X}\t{Y}\t{Z}").partition("\n")[2], {}, "79 rows for its 80 frames"),
        (VICON, {"body": "Foot"}, "no single body 'Foot'; choose from Lab:Hand, Lab:Ball"),
        (MOTIVE, {"up": "z"}, "give --up=y"),
        (CLEAN, {"unit": "mm"}, "give --unit=m"),
        (CLEAN.replace("z", "w"), {}, "--columns TIME X Y Z from time, x, y, w"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_the_option_that_a_file_needs_is_named(read, text, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, **options)


@pytest.mark.parametrize("header", ["t,x (mm),y (mm),z (mm)", "t,x,y,z"])
def test_a_marker_that_is_waved_about_is_blamed_on_no_axis_or_unit(read, header):
    rng, times = np.random.default_rng(5), np.arange(300)[:, None] / 100
    for _ in range(10):
        waved = rng.uniform(0.05, 0.2, 3) * np.sin(rng.uniform(5, 8, 3) * times + rng.uniform(0, 6, 3))
        rows = np.hstack([times, (1 + waved + rng.normal(0, 1e-4, waved.shape)) * (1000 if "mm" in header else 1)])
        with pytest.raises(ValueError, match="not in free flight"):
            read(as_text(rows).replace("time,x,y,z", header))


def test_no_unit_is_advised_against_the_header(read):
    with pytest.raises(ValueError, match=r"not in free flight .* in millimetres"):
        read(CLEAN.replace("x,y,z", "x (mm),y (mm),z (mm)"))


def test_a_file_too_large_to_search_asks_for_the_body(tmp_path):
    with (tmp_path / "large.trc").open("w") as file:
        file.write(TRC + 2 * TRC_ROWS)
        file.truncate(MAX_SEARCHED_BYTES + 1)
    with pytest.raises(ValueError, match=r"too large to search .* from Post, Ball"):
        read_throws(tmp_path / "large.trc")


@pytest.mark.filterwarnings("ignore:No analog data")
@pytest.mark.parametrize(("unit", "per_metre", "scale"), [("mm", 1000, -1.0), ("m", 1, -1.0), ("mm", 1000, 0.2)])
def test_a_c3d_file_gives_the_clean_flight_or_is_refused(tmp_path, unit, per_metre, scale):
    points = np.ones((len(ROWS), 2, 5), dtype=np.float32)
    points[:, 1, :3], points[40, 1, 3] = per_metre * ROWS[:, 1:], -1
    writer, path = c3d.Writer(100, point_scale=scale, point_units=unit), tmp_path / "lob.C3D"
    writer.add_frames([(frame, np.empty((0, 0))) for frame in points])
    writer.set_point_labels(["Corner", "Ball"])
    writer.set_start_frame(201)
    with path.open("wb") as file:
        writer.write(file)
    (flight,) = read_throws(path)
    assert flight.body == "Ball"
    seen = np.column_stack([flight.times - 2, flight.positions])
    np.testing.assert_allclose(seen, np.delete(ROWS, 40, axis=0), atol=2e-4)
    whole = path.read_bytes()
    for size in range(0, len(whole) - 600, 53):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="copy or export it again"):
            read_throws(path)


def session(count, noise):
    """Rows of a ball that is carried, thrown, bounces, lies still and is lost, again and again; 4 s for each throw."""
    t, parts = np.arange(400)[:, None] / 100, []
    for throw in (HARD[number : number + 1] for number in range(count)):
        start, velocity = throw.position(0.0), (throw.position(1e-5) - throw.position(0.0)) / 1e-5
        swing = start + velocity * (t[:20] ** 2 - 0.2**2) / 0.4
        carried = swing[0] + 0.2 * np.sin(np.pi * t[:80] / 0.8 * [1, 2, 1]) ** 2
        flight = throw.path[0, : int(throw.end_time[0] * 100)]
        bounce = flight[-1] + [-2, 0, 2.45] * t[1:51] + GRAVITY * t[1:51] ** 2 / 2
        seen = np.vstack([carried, swing, flight, bounce, np.repeat(bounce[-1:], 200, axis=0)])[:350]
        parts += [seen + np.random.default_rng(0).normal(0, noise, seen.shape), np.zeros((50, 3))]
    return np.column_stack([np.arange(400 * count) / 100, np.vstack(parts)])


@pytest.mark.parametrize("noise", [0, 0.0003, 0.002])
def test_the_throws_of_a_session_are_found_without_hands_and_bounces(tmp_path, noise):
    (tmp_path / "session.csv").write_text(as_text(session(8, noise)))
    found = np.array([flight.times[[0, -1]] for flight in read_throws(tmp_path / "session.csv")])
    releases = 4 * np.arange(8) + 1.0
    np.testing.assert_allclose(found, np.column_stack([releases + 0.01, releases + HARD.end_time[:8]]), atol=0.025)


def test_a_sessions_throws_are_replayed_at_a_robot_that_stands_elsewhere(tmp_path):
    t, x, y, z = session(3, 0.0003).T
    rows = np.column_stack([t + np.random.default_rng(0).uniform(0, 3e-4, len(t)), 2 - y, 1 + x, z + 0.8])
    (tmp_path / "session.csv").write_text(as_text(rows[x != 0]))
    settings = ThrowSettings(throws=str(tmp_path / "session.csv"), robot_position=(2, 1, 0.8), robot_yaw=np.pi / 2)
    throws = settings.scenario().throws(settings.scenario().size)
    np.testing.assert_allclose(throws.intercept, HARD.intercept[:3], atol=0.003)
    assert np.nanmax(np.abs(throws.position(throws.sample_times[:, None]).swapaxes(0, 1) - throws.samples)) < 0.005


def test_a_light_spinning_ball_is_blamed_on_no_axis_or_unit(read):
    rng, times = np.random.default_rng(0), np.arange(50)[:, None] / 150
    for _ in range(20):
        ball = BallState(np.ones(3), rng.normal([0, 7, 1], 1.5), GRAVITY, np.array(0.14), rng.normal(0, 0.35, 3))
        seen = ball.after(times[:, 0]).position + rng.normal(0, 0.001, (50, 3))
        assert len(read(as_text(np.hstack([times + rng.uniform(0, 0.003, times.shape), seen])))) >= 48


@pytest.mark.parametrize("kind", ["ros1", "SQLITE3", "MCAP"])
def test_a_bag_is_read_by_body_and_transformed_or_refused(tmp_path, kind, monkeypatch):
    store = get_typestore(Stores.ROS1_NOETIC if kind == "ros1" else Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))

    def make(name, *values):
        return store.types[name.replace("/", "/msg/") if "/" in name else f"geometry_msgs/msg/{name}"](*values)

    def messages(time, position):
        stamp, level = make("builtin_interfaces/Time", 5, round(time * 1e9)), make("Quaternion", 0, 0, 0, 1)
        header = make("std_msgs/Header", *[0] * (kind == "ros1"), stamp, "mocap")
        ball, base = (
            make("TransformStamped", header, child, make("Transform", make("Vector3", *at), level))
            for child, at in (("orb", position), ("base_link", (0, 0, 1)))
        )
        yield "/tf", make("tf2_msgs/TFMessage", [base, ball])
        yield "/point", make("PointStamped", header, make("Point", *position))
        yield "/pose", make("PoseStamped", header, make("Pose", make("Point", *position), level))
        yield "/vicon/orb", ball

    path, topics = tmp_path / ("flight.bag" if kind == "ros1" else "flight"), {}
    with (
        rosbag1.Writer(path)
        if kind == "ros1"
        else rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[kind]) as bag
    ):
        serialize = store.serialize_ros1 if kind == "ros1" else store.serialize_cdr
        for tick, (topic, message) in enumerate(each for time, *at in ROWS.tolist() for each in messages(time, at)):
            if topic not in topics:
                topics[topic] = bag.add_connection(topic, message.__msgtype__, typestore=store)
            bag.write(topics[topic], 10**10 + tick, serialize(message, message.__msgtype__))

    for body in ("point", "/pose", "/vicon/orb", "orb"):
        (flight,) = read_throws(path, Reading(body, frame="base_link"))
        np.testing.assert_allclose(
            np.column_stack([flight.times, flight.positions]), ROWS + np.array([5, 0, 0, -1]), atol=1e-9
        )
    monkeypatch.setattr(bags, "_messages", reads := Mock(wraps=bags._messages))
    for reading in (Reading(), Reading(frame="base_link")):
        reads.reset_mock()
        with pytest.raises(ValueError, match="--body from /point, /pose, /vicon/orb, orb"):
            read_throws(path, reading)
        # One pass finds the bodies, and one transforms them all.
        assert [call.args[1] for call in reads.call_args_list].count("/tf") == 2
    with pytest.raises(ValueError, match="no transform from 'mocap'"):
        read_throws(path, Reading("orb", frame="world"))
    file = path if kind == "ros1" else next(path.glob("flight*"))
    assert len(read_throws(file, Reading("orb"))[0]) == len(ROWS)
    for size in (5000, 100, 5, 0):
        file.write_bytes(file.read_bytes()[:size])
        with pytest.raises(ValueError, match="no readable bag"):
            read_throws(path, Reading("orb"))
