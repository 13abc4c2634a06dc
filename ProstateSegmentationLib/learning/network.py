"""A small residual network over the vertices of a mesh or contour, with its gradient.

Every vertex runs the same weights on its own features. Between layers it also hears weighted means of
other vertices (its neighbours, its mirror image, the whole shape), which is how a stretch of boundary in
shadow learns from the rest. With one vertex and no such means it is a plain multilayer perceptron.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array


@dataclass(frozen=True, eq=False)
class Network:
    """Weights and biases: an input layer, then two of each for every block, then an output layer.

    place: (vertices, width), added to the input layer, so that each vertex knows which one it is.
    shared: how many of the hidden channels each mean carries.
    """

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]
    place: Array
    shared: int

    @classmethod
    def random(
        cls, rng: np.random.Generator, vertices: int, sizes: tuple[int, int, int], blocks: int,
        means: int = 0, shared: int = 0,
    ) -> "Network":  # fmt: skip
        """An untrained network. ``sizes`` are those of the input, the hidden layers and the output."""
        inputs, width, outputs = sizes
        block = [(width + means * shared, width, 1.0), (width, width, 0.3)]
        layers = [(inputs, width, 1.0), *block * blocks, (width, outputs, 0.1)]
        weights = [rng.standard_normal((n, m), np.float32) * (gain * (2 / n) ** 0.5) for n, m, gain in layers]
        biases = [np.zeros(m, np.float32) for _, m, _ in layers]
        return cls(tuple(weights), tuple(biases), np.zeros((vertices, width), np.float32), shared)

    @cached_property
    def parameters(self) -> list[Array]:
        """Weights, biases and place in single precision, whatever they are stored in."""
        return [np.asarray(array, np.float32) for array in (*self.weights, *self.biases, self.place)]

    def with_parameters(self, parameters: Sequence[Array], dtype: type = np.float32) -> "Network":
        """A network of this layout with a copy of those values. Half precision halves a model file."""
        values: list[Array] = [array.astype(dtype) for array in parameters]
        count = len(self.weights)
        return Network(tuple(values[:count]), tuple(values[count:-1]), values[-1], self.shared)

    def __call__(self, features: Array, means: Array | None = None, tape: list[Array] | None = None) -> Array:
        """Outputs (batch, vertices, outputs) for float32 features (batch, vertices, inputs).

        means: (count, vertices, vertices), each row a weighting of the vertices.
        tape: receives each layer's input, for ``gradient``.
        """
        count = len(self.weights)
        weights, biases = self.parameters[:count], self.parameters[count:-1]

        def layer(number: int, values: Array) -> Array:
            if tape is not None:
                tape.append(values)
            product = values.reshape(-1, values.shape[-1]) @ weights[number]
            product += biases[number]
            return product.reshape(*values.shape[:-1], -1)

        hidden = layer(0, features) + self.parameters[-1]
        for number in range(1, count - 1, 2):
            heard = np.maximum(hidden, 0)
            if means is not None:
                heard = np.concatenate(
                    [heard, *(mean @ heard[..., : self.shared] for mean in means)], axis=-1
                )
            inner = layer(number, heard)
            hidden += layer(number + 1, np.maximum(inner, 0, out=inner))
        return layer(count - 1, np.maximum(hidden, 0, out=hidden))

    def gradient(self, tape: list[Array], slope: Array, means: Array | None = None) -> list[Array]:
        """The loss's gradient for each of ``parameters``, from its ``slope`` for the outputs."""
        count, width = len(self.weights), self.place.shape[1]
        gradients: list[Array] = [np.empty(0)] * (2 * count)

        def layer(number: int, after: Array) -> Array:
            rows = after.reshape(-1, after.shape[-1])
            gradients[number] = tape[number].reshape(len(rows), -1).T @ rows
            gradients[count + number] = np.ones(len(rows), np.float32) @ rows
            if number == 0:
                return after
            return (rows @ self.parameters[number].T).reshape(tape[number].shape)

        hidden = layer(count - 1, slope) * (tape[-1] > 0)
        for number in range(count - 3, 0, -2):
            inner = layer(number + 1, hidden)
            inner *= tape[number + 1] > 0
            heard = layer(number, inner)
            for n, mean in enumerate(() if means is None else means):
                heard[..., : self.shared] += (
                    mean.T @ heard[..., width + n * self.shared :][..., : self.shared]
                )
            hidden += heard[..., :width] * (tape[number][..., :width] > 0)
        layer(0, hidden)
        return [*gradients, hidden.sum(axis=0)]


def softmax(logits: Array) -> Array:
    """Probabilities along the last axis."""
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)
