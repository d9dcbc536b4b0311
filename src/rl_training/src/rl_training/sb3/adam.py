"""torch's fused Adam, with a whole step in one call."""

from collections.abc import Iterable

import torch
from torch import Tensor


class Adam(torch.optim.Adam):
    def __init__(self, parameters: Iterable[Tensor], lr: float, eps: float = 1e-8) -> None:
        super().__init__(parameters, lr, eps=eps, fused=True)

    def minimize(self, loss: Tensor) -> None:
        """One step for those of its parameters that the loss depends on."""
        self.zero_grad()
        loss.backward(inputs=self.param_groups[0]["params"])
        self.step()
