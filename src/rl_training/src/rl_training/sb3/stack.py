"""Several networks of one shape as one."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

Layers = list[tuple[Tensor, Tensor]]


class Stack:
    """Equally shaped networks, run as one batched product. The modules go on sharing their weights with it."""

    def __init__(self, networks: Sequence[nn.Sequential]) -> None:
        between = next((m for m in networks[0] if not isinstance(m, nn.Linear)), nn.ReLU())
        self._activation = torch.relu_ if isinstance(between, nn.ReLU) else between.forward
        self._layers: Layers = []
        for layers in zip(*([m for m in network if isinstance(m, nn.Linear)] for network in networks), strict=True):
            weight = torch.stack([layer.weight.data.T for layer in layers])
            bias = torch.stack([layer.bias.data[None] for layer in layers])
            for index, layer in enumerate(layers):
                layer.weight.data, layer.bias.data = weight[index].T, bias[index, 0]
            self._layers.append((weight.requires_grad_(), bias.requires_grad_()))
        self.weights, self.biases = (list(part) for part in zip(*self._layers, strict=True))
        self.parameters = self.weights + self.biases
        self._first = [(weight.detach()[:1], bias.detach()[:1]) for weight, bias in self._layers]

    def __call__(self, inputs: Tensor) -> Tensor:
        """From (batch, inputs) to (networks, batch, outputs)."""
        return _forward(self._layers, self._activation, inputs)

    def first(self, inputs: Tensor) -> Tensor:
        """The first network alone, with no gradient for its weights."""
        return _forward(self._first, self._activation, inputs)


def _forward(layers: Layers, activation: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
    *hidden, (last_weight, last_bias) = layers
    x = inputs.expand(len(last_weight), -1, -1)
    for weight, bias in hidden:
        x = activation(torch.baddbmm(bias, x, weight))
    if last_weight.shape[-1] == 1:  # A matrix product of one column is the slower way.
        return (x * last_weight.mT).sum(-1, keepdim=True) + last_bias
    return torch.baddbmm(last_bias, x, last_weight)
