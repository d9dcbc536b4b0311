"""Learn to reach from a sparse reward, with Stable-Baselines3's SAC and hindsight experience replay."""

from stable_baselines3 import SAC, HerReplayBuffer
from stable_baselines3.common.env_util import make_vec_env

TASK = {"task": "reach-eval", "threshold": 0.05, "action_cycle_rate": 10, "speed_scale": 0.3, "max_steps": 25}
STEPS = 48_000

env = make_vec_env("ur10_reach_env:UR10Goal-v0", n_envs=8, env_kwargs=TASK)
model = SAC(
    "MultiInputPolicy",
    env,
    replay_buffer_class=HerReplayBuffer,
    buffer_size=STEPS,
    learning_starts=2000,
    learning_rate=3e-3,
    gamma=0.9,
    tau=0.02,
    ent_coef="auto_0.05",
    policy_kwargs={"net_arch": [64, 64]},
    seed=0,
).learn(STEPS)

env.seed(1000)
observation, successes = env.reset(), []
while len(successes) < 200:
    observation, _, ended, infos = env.step(model.predict(observation, deterministic=True)[0])
    successes += [info["is_success"] for info, last in zip(infos, ended, strict=True) if last]
print(f"{sum(successes)} of {len(successes)} episodes end within {TASK['threshold']} m of their target")
