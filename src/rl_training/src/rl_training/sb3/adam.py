"""torch's fused Adam, without the bookkeeping that costs small networks a tenth of an update."""

from collections.abc import Iterable
from inspect import unwrap

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam(torch.optim.Adam):
    # torch shields these from its compiler, and imports the compiler to do so. That takes as long as importing torch.
    add_param_group = unwrap(torch.optim.Adam.add_param_group)
    state_dict = unwrap(torch.optim.Adam.state_dict)
    load_state_dict = unwrap(torch.optim.Adam.load_state_dict)

    def __init__(self, parameters: Iterable[Tensor], lr: float, eps: float = 1e-8) -> None:
        super().__init__(parameters, lr, eps=eps, fused=True)
        for p in self.param_groups[0]["params"]:
            self.state[p] = {"step": torch.zeros(()), "exp_avg": torch.zeros_like(p), "exp_avg_sq": torch.zeros_like(p)}

    def moments(self, parameters: list[Tensor]) -> list[list[Tensor]]:
        """The first, the second, and the steps taken."""
        states = [self.state[p] for p in parameters]
        return [[state[key] for state in states] for key in ("exp_avg", "exp_avg_sq", "step")]

    def descend(self, loss: Tensor, max_norm: float | None = None) -> None:
        """One step for the parameters that the loss depends on, with their gradient cut to `max_norm`."""
        (group,) = self.param_groups
        found = zip(group["params"], torch.autograd.grad(loss, group["params"], allow_unused=True), strict=True)
        used = {parameter: gradient.contiguous() for parameter, gradient in found if gradient is not None}
        parameters, gradients, (beta1, beta2) = list(used), list(used.values()), group["betas"]
        if max_norm and (norm := torch.stack(torch._foreach_norm(gradients)).norm().item()) > max_norm:
            torch._foreach_mul_(gradients, max_norm / norm)
        first, second, steps = self.moments(parameters)
        options = {key: group[key] for key in ("lr", "eps", "weight_decay", "amsgrad", "maximize", "fused")}
        with torch.no_grad():
            adam(parameters, gradients, first, second, [], steps, beta1=beta1, beta2=beta2, **options)
