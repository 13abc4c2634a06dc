"""Gradient descent for ``Network``."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from .network import Network

LossGradient = Callable[[Array], Array]
"""Gives the gradient of a batch's mean loss for the network's outputs."""


class Optimizer:
    """Trains a copy of a network for a known number of steps.

    Hidden matrices take orthogonalised momentum steps (Muon), which reach a given loss in far fewer steps
    than Adam's; the rest take Adam's. The rate rises briefly, then falls in a line to zero.
    """

    def __init__(self, start: Network, steps: int, rate: float = 3e-3, decay: float = 0.05) -> None:
        self.network = start.with_parameters(start.parameters)
        self._steps, self._rate, self._decay, self._done = steps, rate, decay, 0
        self._momentum = [np.zeros_like(array) for array in self.network.parameters]
        self._power = [np.zeros_like(array) for array in self.network.parameters]

    def step(self, features: Array, loss_gradient: LossGradient, means: Array | None = None) -> Array:
        """Learn from one batch. Returns the outputs from before the step."""
        tape: list[Array] = []
        outputs = self.network(features, means, tape)
        gradients = self.network.gradient(tape, loss_gradient(outputs).astype(np.float32, copy=False), means)
        self._done += 1
        rate = self._rate * min(self._done / (1 + 0.02 * self._steps), 1 - (self._done - 1) / self._steps)
        state = zip(self.network.parameters, gradients, self._momentum, self._power, strict=True)
        for number, (values, gradient, momentum, power) in enumerate(state):
            momentum += 0.1 * (gradient - momentum)
            if number < len(self.network.weights) - 1:
                values *= 1 - rate * self._decay
                direction = _orthogonalised(0.9 * momentum + 0.1 * gradient)
                values -= direction * (0.2 * rate * max(values.shape) ** 0.5)
            else:
                power += 0.01 * (gradient**2 - power)
                values -= rate * momentum / (np.sqrt(power / (1 - 0.99**self._done)) + 1e-8)
        return outputs


def _orthogonalised(matrix: Array) -> Array:
    """The matrix with its singular values brought near one, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
