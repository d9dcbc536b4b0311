import numpy as np
import pytest

from ball_trajectory.recordings import MAX_BYTES, read_flight
from ball_trajectory.scenarios import load_scenario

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
        return read_flight(tmp_path / "flight.csv", **options)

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
        (as_text(ROWS * [1, 0, 0, 0]), "not in free flight"),
        (as_text(np.vstack([ROWS, ROWS + np.array([0.8, 0, 0, 0])])), "not in free flight"),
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
    for positions in NOISY.copy():
        positions[[20, 41]] += 0.5
        assert len(read(as_text(np.column_stack([HARD.sample_times, positions])), samples=samples)) == samples


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ValueError, match="larger than 500 MB"):
        read_flight(tmp_path / "huge.csv")


def test_a_bag_is_read_by_topic_and_transformed_or_refused(tmp_path):
    rosbag, rospy = pytest.importorskip("rosbag"), pytest.importorskip("rospy")
    from geometry_msgs.msg import Pose, PoseStamped, TransformStamped
    from tf2_msgs.msg import TFMessage

    from rl_base.ros.frames import stamped_point

    path = tmp_path / "flight.bag"
    with rosbag.Bag(path, "w") as bag:
        for time, *position in ROWS.tolist():
            point = stamped_point(np.array(position), rospy.Time.from_sec(1.8e9 + time), "mocap")
            bag.write("/marker", point, rospy.Time(5))
            bag.write("/body", PoseStamped(point.header, Pose(position=point.point)), rospy.Time(5))
    for topic in ("marker", "/body"):
        np.testing.assert_array_equal(read_flight(path, topic).positions, ROWS[:, 1:])
    with pytest.raises(ValueError, match="choose the ball's topic from /body, /marker"):
        read_flight(path)
    with pytest.raises(ValueError, match="no transform from 'mocap'"):
        read_flight(path, "marker", frame="base_link")

    mount = TransformStamped(header=point.header, child_frame_id="base_link")
    mount.transform.translation.z = mount.transform.rotation.w = 1.0
    with rosbag.Bag(path, "a") as bag:
        bag.write("/tf_static", TFMessage([mount]), rospy.Time(6))
    np.testing.assert_allclose(read_flight(path, "marker", frame="base_link").positions, ROWS[:, 1:] - [0, 0, 1])

    for size in (5000, 100, 5, 0):
        path.write_bytes(path.read_bytes()[:size])
        with pytest.raises(ValueError, match=r"flight\.bag"):
            read_flight(path)
