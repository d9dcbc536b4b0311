# On fresh seeds, 'trial-001 has a higher return than the known settings': cannot be told apart.
# On fresh seeds, 'trial-001 succeeds more often than the known settings': cannot be told apart.
format: 1
preset: published
task: catch
algo: ppo
max_steps: 30
learning_rate: 0.001
n_steps: 128
batch_size: 64
n_epochs: 1
gamma: 0.99
gae_lambda: 0.98
clip_range: 0.3
max_grad_norm: 0.3
steps: 512
num_envs: 16
net_arch:
- 16
evaluations: 2
eval_episodes: 2
