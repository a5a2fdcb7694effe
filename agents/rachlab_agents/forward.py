"""A perceptron's forward pass in NumPy, which for a few rows is 30 times faster than Keras's."""

from collections.abc import Sequence

import numpy as np

from rachlab_agents.interface import Array

_ZERO = np.zeros((), np.float32)


def forward(weights: Sequence[Array], inputs: Array, copy: Array) -> Array:
    """The outputs for rows of inputs, from `networks.perceptron(...).get_weights()`.

    `copy` says which network of a stack each row goes through; a shared network ignores it.
    """
    stacked = weights[0].ndim == 3
    if stacked and _in_turn(copy, len(weights[0])):
        return _whole_stack(weights, inputs)
    values = inputs[:, None] if stacked else inputs
    for layer in range(0, len(weights), 2):
        if layer:
            np.maximum(values, _ZERO, out=values)
        kernel, bias = weights[layer], weights[layer + 1]
        values = values @ kernel[copy] if stacked else values.dot(kernel)
        values += bias[copy] if stacked else bias
    return values[:, 0] if stacked else values


def _in_turn(copy: Array, copies: int) -> bool:
    """Whether the rows go through networks 0, 1, 2 and so on, a whole number of times."""
    turns = np.arange(copies, dtype=copy.dtype).tobytes()
    return copy.tobytes() == turns * (len(copy) // copies)


def _whole_stack(weights: Sequence[Array], inputs: Array) -> Array:
    """One matrix product for each network, with no copy of the weights for each row."""
    copies, width, _ = weights[0].shape
    values = inputs.reshape(-1, copies, width).swapaxes(0, 1)
    for layer in range(0, len(weights), 2):
        if layer:
            np.maximum(values, _ZERO, out=values)
        values = values @ weights[layer]
        values += weights[layer + 1]
    return values.swapaxes(0, 1).reshape(len(inputs), values.shape[2])
