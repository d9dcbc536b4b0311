"""torch's fused Adam, without the bookkeeping that costs small networks a tenth of an update."""

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam(torch.optim.Adam):
    def __init__(self, parameters: list[Tensor], learning_rate: float) -> None:
        super().__init__(parameters, learning_rate, fused=True)
        for p in parameters:
            self.state[p] = {"step": torch.zeros(()), "exp_avg": torch.zeros_like(p), "exp_avg_sq": torch.zeros_like(p)}

    def moments(self, parameters: list[Tensor]) -> list[list[Tensor]]:
        """The first, the second, and the steps taken."""
        states = [self.state[p] for p in parameters]
        return [[state[key] for state in states] for key in ("exp_avg", "exp_avg_sq", "step")]

    def descend(self, loss: Tensor) -> None:
        (group,) = self.param_groups
        parameters, (beta1, beta2) = group["params"], group["betas"]
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, parameters)]
        first, second, steps = self.moments(parameters)
        options = {key: group[key] for key in ("lr", "eps", "weight_decay", "amsgrad", "maximize", "fused")}
        with torch.no_grad():
            adam(parameters, gradients, first, second, [], steps, beta1=beta1, beta2=beta2, **options)
