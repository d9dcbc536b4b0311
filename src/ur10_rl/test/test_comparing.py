import json
from pathlib import Path

import av
import gymnasium
import numpy as np
import pytest
from PIL import Image

from ur10_reach_env.judging.comparison import compare, contenders
from ur10_rl.cli import main

RELEASED = Path(__file__).parents[3] / "test/released"


def test_all_meet_the_same_targets_however_their_chained_episodes_end(monkeypatch):
    monkeypatch.setattr("ur10_reach_env.envs.settings.MUJOCO_ARMS", 4)
    names = ["catch", "ik", "random", RELEASED / "policies/catch.npz"]
    result, tables = compare(contenders(names, chain=0.7, max_steps=25), episodes=16)
    assert all(np.array_equal(table["target"], tables[0]["target"]) for table in tables)
    assert len({tuple(table["steps"]) for table in tables}) >= 3
    chance = result["differences"][1]
    assert (chance["policy"], chance["against"]) == ("random", "catch") and chance["success_rate"]["ci"][1] < 0


def test_the_first_policy_gives_task_and_cell_and_each_keeps_its_own_way_to_act():
    ik, first, published = contenders(["ik", "reach", RELEASED / "policies/published.npz"], mounting_height=0.5)
    assert ik.settings.scene.cell == first.settings.scene.cell == published.settings.scene.cell
    assert ik.settings.task.action_cycle_rate == first.settings.task.action_cycle_rate
    assert (published.settings.task.action, published.settings.task.threshold) == ("goals", 0.1)


def test_a_policy_beside_it_does_not_let_chance_move_a_real_arm():
    assert not contenders(["reach", "random"], sim="ros_control")[1].settings.arm.allow_exploration


def test_a_policy_that_cannot_see_the_first_one_s_goal_is_refused(capsys):
    assert main(["evaluate", "reach", "pose"]) == 1
    assert "pose cannot run in the task and cell of reach" in capsys.readouterr().err


def test_json_has_each_summary_as_it_is_alone(capsys):
    outputs = []
    for names in (["catch"], ["catch", "ik"]):
        assert main(["evaluate", *names, "--episodes", "4", "--hold", "--max-steps", "40", "--json"]) == 0
        outputs.append(json.loads(capsys.readouterr().out))
    alone, both = outputs
    assert both["policies"][0] == {"policy": "catch"} | alone
    assert both["differences"][0]["settled_error"]["episodes"] == 4


@pytest.mark.parametrize("suffix", [".mp4", ".gif"])
def test_a_video_shows_them_side_by_side_in_real_time(suffix, tmp_path):
    path = tmp_path / f"both{suffix}"
    short = ["--episodes", "2", "--hold", "--max-steps", "12"]
    assert main(["evaluate", "catch", "ik", *short, "--video", str(path), "--video-size", "64", "48"]) == 0
    with av.open(path) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        assert video.duration / av.time_base == pytest.approx(3 * (12 / 30 + 0.4), abs=0.1)
    assert frames[0].shape == (48, 128, 3) and not np.array_equal(frames[0], frames[3])
    assert suffix != ".gif" or Image.open(path).is_animated


def test_a_report_compares_runs(tmp_path):
    (cell := tmp_path / "cell.yaml").write_text("max_steps: 5\n")
    options = ["--episodes", "4", "--config", str(cell), "--out", str(page := tmp_path / "both.html")]
    assert main(["report", str(RELEASED / "td3"), "ik", "jacobian", *options]) == 0
    assert "paired 95% intervals" in page.read_text() and page.read_text().count("data:image/") >= 4


def test_rendering_takes_a_size():
    env = gymnasium.make("UR10Reach-v0", render_mode="rgb_array", width=100, height=60)
    env.reset()
    assert env.render().shape == (60, 100, 3)
    with pytest.raises(ValueError, match="16 to 4096 pixels"):
        gymnasium.make_vec("UR10Reach-v0", 2, width=0)
