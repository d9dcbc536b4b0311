import pytest

check = pytest.importorskip("ball_catch.preflight").check

USUAL = ["policy=catch", "throws=published", "sim=gazebo", "ball=thrown", "seed=0", "episodes=20", "delay=unset"]


@pytest.mark.parametrize(("words", "delay"), [("", 0), ("throws=hard", 0.035), ("throws=hard delay=0.01", 0.01)])
def test_the_delay_is_that_of_the_throws_unless_it_is_given(words, delay):
    assert check(USUAL + words.split()).delay == delay


def test_the_area_rises_where_the_arm_stands_on_a_table():
    assert check(USUAL).area == [0.3, 1.3, 0]
    assert check([*USUAL, "mounting_height=0"]).area[2] == pytest.approx(0.35)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("policy=reach", "trained for 'reach'"),
        ("sim=ros_control", "state mounting_height"),
        ("sim=ros_control mounting_height=1", "max_tool_speed"),
        ("sim=ros_control mounting_height=1 max_tool_speed=1 delay=0.1", "simulated arm"),
        ("sim=mujoco gui=true", "gui needs"),
        ("plane_z=0.5", "plane_z"),
        ("min_samples=1", "min_samples"),
        ("throws=soft", "neither a file"),
    ],
)
def test_arguments_that_do_not_fit_are_named(words, message):
    with pytest.raises(ValueError, match=message):
        check(USUAL + words.split())
