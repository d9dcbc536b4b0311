import copy
from itertools import islice

import gymnasium
import numpy as np
import pytest
import stable_baselines3
import torch
from stable_baselines3.common.logger import Logger

from rl_classics import cartpole_dqn, gridworld, gridworld_dqn, pendulum
from rl_classics.cartpole import Perturbations
from rl_classics.cartpole_dqn import Agent, DQNSettings, Learners

AGENTS = [Agent("plain", 0), Agent("target", 1), Agent("double", 2)]


def test_a_cartpole_agent_learns_the_same_alone_as_among_others():
    perturbations = Perturbations(noise=0.03, randomisation=0.2, force=2)
    settings = DQNSettings(buffer_size=40)
    trainings = (cartpole_dqn.train(agents, perturbations, settings) for agents in (AGENTS[2:], AGENTS))
    alone, among = (next(islice(stages, 4, None)) for stages in trainings)
    assert alone.returns[0].tolist() == among.returns[2].tolist() != among.returns[0].tolist()
    torch.testing.assert_close(alone.networks.weights[0][0], among.networks.weights[0][2])


def stage_with(*balancing):
    """Networks that either balance the pole or always push left."""
    networks = cartpole_dqn.make_networks([np.random.default_rng(0)] * len(balancing))
    with torch.no_grad():
        first, second, last = (weights.zero_() for weights in networks.weights)
        first[:, :, 0], second[:, 0, 0] = torch.tensor([0.1, 0.5, 10, 2]), 1
        last[:, 0, 1] = torch.tensor(balancing)
    return cartpole_dqn.Stage(np.empty(0), networks)


def test_each_agent_keeps_its_own_best_network():
    stages = iter([stage_with(True, False), stage_with(False, True), stage_with(False, False)])
    kept = [best for _, best in cartpole_dqn.with_best(stages, Perturbations())]
    solved = [(cartpole_dqn.mean_returns(best, Perturbations(), 3, seed=0) == 200).tolist() for best in kept]
    assert solved == [[True, False], [True, True], [True, True]]


def test_an_unknown_variant_is_refused():
    with pytest.raises(ValueError, match="did you mean 'double'"):
        Learners([Agent("dubble", 0)], DQNSettings())


def test_each_variant_takes_its_target_from_its_own_evaluator():
    learners = Learners(AGENTS, DQNSettings(gamma=0.5))
    with torch.no_grad():
        learners.networks.weights[-1].zero_()
        learners.networks.biases[-1][:, 0] = torch.tensor([20.0, 10])
        learners.update_evaluators(target_due=np.ones(3, dtype=bool))
        learners.networks.biases[-1][:, 0] = torch.tensor([[2.0, 4], [2, 4], [2, 4], [8, 6]])
    learners.update_evaluators(target_due=np.zeros(3, dtype=bool))
    learners.learn(np.tile(np.float32([0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0]), (3, 1, 1)))
    # The squared error's slope is 2 (value - target), and each target is 1 + 0.5 * the evaluator's value.
    slopes = 10 * learners.optimizer.state[learners.networks.biases[-1]]["exp_avg"]  # Adam keeps a tenth at first.
    targets = torch.tensor([2, 2, 2, 8]) - slopes[:, 0, 0] / 2
    assert (2 * (targets - 1)).tolist() == pytest.approx([4, 20, 6, 2], abs=1e-4)


def test_the_gridworld_dqn_updates_as_the_stock_one():
    options = {"learning_starts": 100, "max_grad_norm": np.inf, "target_update_interval": 1, "seed": 0}
    stock, ours = (kind("MlpPolicy", "CartPole-v1", **options) for kind in (stable_baselines3.DQN, gridworld_dqn.DQN))
    before = copy.deepcopy(stock.q_net.state_dict())
    ours.replay_buffer = stock.learn(64).replay_buffer
    for model in (stock, ours):
        model.set_logger(Logger(None, []))
        model.set_random_seed(0)
        for _ in range(3):
            model.train(gradient_steps=2, batch_size=32)
            model._on_step()
    torch.testing.assert_close(ours.policy.state_dict(), stock.policy.state_dict())
    assert not torch.equal(before["q_net.0.weight"], stock.q_net.state_dict()["q_net.0.weight"])


def test_the_gridworld_dqn_learns_a_short_way():
    start = (0, 0, 2, 1)
    settings = gridworld_dqn.DQNSettings(start=start, episodes=60, max_steps=15, learning_rate=2e-3, target_period=30)
    policy, _ = gridworld_dqn.train(settings, seed=0)
    assert gridworld.score(policy, np.array([start]))["shortest"] == 1


def test_the_picture_marks_agent_and_goal():
    pixels = gridworld_dqn.picture(np.array([[1, 2, 8, 9]]), 0.01, np.random.default_rng(0))
    assert np.argwhere(pixels.reshape(2, 10, 10) >= 0.01).tolist() == [[0, 1, 2], [1, 8, 9]]


def test_ddpg_keeps_a_learning_rate_for_each_network():
    model = pendulum.DDPG(gymnasium.make(pendulum.ENV), pendulum.DDPGSettings(), seed=0).learn(5)
    assert [optimizer.param_groups[0]["lr"] for optimizer in model.optimizers] == [1e-4, 1e-3]
    assert len(model.critic.q_networks) == 1
