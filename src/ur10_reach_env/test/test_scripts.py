"""The baseline `script`."""

import numpy as np
import pytest

from ur10_reach_env.envs.episodes import Episodes
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.baselines import Script, teacher
from ur10_reach_env.judging.comparison import contenders
from ur10_reach_env.judging.evaluation import actor, evaluate_policy, play
from ur10_reach_env.judging.push_model import Square
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.tasks.pick import Pick
from ur10_reach_env.tasks.push import Push

TASKS = ("push", "pick", "stack")


class Lifting(Pick):
    defaults = {"object_size": 0.04}


class Shoving(Push):
    def demonstrate(self, now):
        return np.tile([1.0, 0], (self.count, 1))


class Paddling(Task):
    """Its goal is for a free body, and it has no script."""

    bodies, contacts = Pick.bodies, Pick.contacts[1:]

    def goal(self, time):
        return super().goal(time)._replace(body="cube")


def started(task, count=2):
    episodes = Episodes(EnvSettings.parse({"task": task}), count)
    episodes.draw_from(np.random.default_rng(0))
    episodes.reset(np.arange(count))
    return episodes


@pytest.mark.parametrize(("task", "robot"), [("push", "ur5e"), ("pick", "ur3e"), ("stack", "ur10"), (Lifting, "ur20")])
def test_it_succeeds(task, robot):
    assert play(*actor("script", task=task, robot=robot), episodes=6)["is_success"].all()


def test_it_keeps_to_the_parameters_of_the_action():
    parameters = {"upright-twist": {"speed": 1.0, "creep": 0.1, "turn_rate": 3.0}}
    assert evaluate_policy("script", 2, task="pick", parameters=parameters, max_steps=100)["success_rate"] == 1


@pytest.mark.parametrize("task", ["push", "stack"])
def test_it_reads_neither_the_truth_nor_velocities_and_forgets_the_last_episode(task):
    episodes = started(task)
    used = teacher(episodes)
    for _ in range(40):
        episodes.step(used())
    episodes.reset(np.arange(2))
    new = teacher(episodes)
    for _ in range(40):
        action, now, seen = used(), episodes.now, episodes.measured
        bodies = {name: body._replace(velocity=None, spin=None) for name, body in seen.objects.items()}
        arm = seen.arm._replace(touch=seen.arm.touch._replace(objects=bodies))
        episodes.now, episodes.measured = None, Situation(seen.plant, arm, seen.goal, seen.memory)
        np.testing.assert_allclose(new(), action, atol=1e-6)
        episodes.now, episodes.measured = now, seen
        episodes.step(action)


@pytest.mark.parametrize("task", TASKS)
def test_it_is_the_teacher(task):
    assert isinstance(teacher(started(task)), Script)


def test_a_tasks_own_method_comes_before_the_script_that_it_inherits():
    np.testing.assert_array_equal(teacher(started(Shoving))(), [[1, 0], [1, 0]])
    assert actor("script", task=Shoving, object="tee")


def test_a_push_through_the_centre_does_not_turn_the_square_and_one_beside_it_does():
    square, rod = Square(np.zeros(3, complex), np.zeros(3), np.full(3, 0.02)), np.array([0, 0.01j, -0.01]) - 0.028
    pushed = square.pushed(rod, rod + 0.002, radius=0.008)
    np.testing.assert_allclose(pushed.centre[[0, 2]], [0.002, 0], atol=1e-9)
    assert list(np.sign(pushed.yaw.round(9))) == [0, -1, 0]


@pytest.mark.parametrize(
    ("names", "settings", "message"),
    [
        (["script"], {"task": "reach"}, r"reach has no script.*demonstrate\(now\)"),
        (["reach", "script"], {}, "reach has no script"),
        (["script"], {"task": Paddling}, "has no script"),
        (["script"], {"task": "push", "object": "tee"}, "only a box with a square base, not the tee"),
        (["script"], {"task": "pick", "action": "twist"}, "needs the action upright-twist, not twist"),
        (["ik"], {"task": "pick"}, "cannot move the fingers: .* the baseline script"),
        (["script", "jacobian"], {"task": "push"}, "free body 'cube': use the baseline script"),
    ],
)
def test_what_a_baseline_cannot_do_is_refused(names, settings, message):
    with pytest.raises(ValueError, match=message):
        contenders(names, **settings)


def test_a_task_with_a_free_body_and_no_script_has_no_teacher():
    with pytest.raises(ValueError, match=r"demonstrate\(now\)"):
        teacher(started(Paddling))
