# Pereira did not try SAC. This is his space for TD3, with the entropy in place of the action noise.
learning_rate: [0.003, 0.001, 0.0006, 0.0003, 0.0001, 0.00003]
batch_size: [32, 64, 128, 256]
tau: [0.001, 0.005, 0.01, 0.02, 0.05]
gamma: [0.99, 0.995, 0.999]
train_freq: [50, 100, 150]
gradient_steps: [50, 100, 200]
ent_coef_init: [0.01, 0.1, 1.0]
