# Pereira's section 4.2.1.
learning_rate: [0.003, 0.001, 0.0006, 0.0003, 0.0001, 0.00003]
n_steps: [256, 512, 1024, 2048]
batch_size: [32, 64, 128, 256]
n_epochs: [5, 10, 20]
gamma: [0.99, 0.995, 0.999]
gae_lambda: [0.95, 0.98]
clip_range: [0.1, 0.2, 0.3]
max_grad_norm: [0.3, 0.5, 0.7]
