from contextlib import closing

import numpy as np
import pytest

from ur10_reach_env import load_policy
from ur10_reach_env.judging.evaluation import evaluate_policy
from ur10_reach_env.training import train

TINY = {"steps": 64, "num_envs": 8, "evaluations": 1, "eval_episodes": 2, "max_steps": 10}
BOXES = ((-0.7, -2, 0, -0.6, 2, 2),)


def test_in_a_cell_it_also_sees_the_boxes_and_starts_by_acting_as_before(tmp_path):
    run = train(tmp_path, task="catch", init="catch", boxes=BOXES, **TINY)
    given, start = load_policy("catch"), load_policy(run.snapshot(0))
    assert start.settings.observation[-3:] == ("whereabouts", "boxes", "boxes_close")
    with closing(given.make_env(boxes=BOXES)) as narrow, closing(start.make_env()) as wide:
        np.testing.assert_allclose(start(wide.reset(seed=0)[0]), given(narrow.reset(seed=0)[0]), atol=1e-5)
    assert evaluate_policy(run.snapshot(0), 4, boxes=(), max_steps=60)["success_rate"] == 1


def test_it_keeps_the_policys_task_cell_and_algorithm_unless_told_otherwise(tmp_path):
    own = {"robot": "ur5e", "boxes": BOXES, "speed_scale": 0.3, "algo": "ppo", "batch_size": 32, "net_arch": (8,)}
    first = train(tmp_path / "first", task="reach", n_steps=32, **own, **TINY)
    second = train(tmp_path / "second", init=str(first.folder), payload=4, threshold=0.02, n_steps=1024, **TINY)
    policy = load_policy(second.folder)
    assert policy.trained.cell == load_policy(first.folder).trained.cell
    assert (policy.settings.speed_scale, policy.settings.threshold, policy.training["algo"]) == (0.3, 0.02, "ppo")
    weights = (load_policy(path).network.layers[0][0] for path in (first.policy, second.snapshot(0)))
    np.testing.assert_array_equal(*weights)
    train(second.folder, resume=True, steps=2048)


@pytest.mark.parametrize(
    ("settings", "cause"), [({"task": "pose"}, "trained for the task 'catch'"), ({"observation": ["way"]}, "observes")]
)
def test_a_policy_that_does_not_fit_is_refused(settings, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        train(tmp_path / "run", init="catch", **settings, **TINY)
    assert list(tmp_path.iterdir()) == []
