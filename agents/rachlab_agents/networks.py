"""A network as one function of its weights, which NumPy runs to act and TensorFlow to train."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from rachlab_agents.backend import load_keras
from rachlab_agents.interface import NO_OPTION, Array, Spec
from rachlab_agents.settings import InputError

_ZERO = np.zeros((), np.float32)
_REMEMBERED_NUMBERS = 2**22


class Operations(NamedTuple):
    """What NumPy and TensorFlow spell differently."""

    activation: Callable[..., Any]
    take: Callable[..., Any]
    reshape: Callable[..., Any]
    concatenate: Callable[..., Any]


NUMPY = Operations(
    lambda x: np.maximum(x, _ZERO, out=x), np.ndarray.take, np.ndarray.reshape, np.concatenate
)


@dataclass(frozen=True)
class Perceptron:
    """ReLU layers of these sizes, from input to output. It starts by giving zeros."""

    sizes: Sequence[int]

    def __call__(self, weights: Sequence[Any], values: Any, ops: Operations) -> Any:
        """(..., rows, in) to (..., rows, out). Any leading axes are the weights' too."""
        for layer in range(0, len(weights), 2):
            values = (ops.activation(values) if layer else values) @ weights[layer]
            values += weights[layer + 1]
        return values

    @property
    def parameters(self) -> int:
        return sum((inputs + 1) * units for inputs, units in pairwise(self.sizes))

    def shapes(self, stack: int | None) -> list[tuple[int, ...]]:
        """Of each layer's kernel and bias."""
        if stack is None:
            return [x for layer in pairwise(self.sizes) for x in (layer, layer[1:])]
        return [
            (stack, rows, units) for inputs, units in pairwise(self.sizes) for rows in (inputs, 1)
        ]

    def keras_model(self, name: str, stack: int | None, rng: np.random.Generator) -> Any:
        """The Keras model that holds and stores the weights.

        It maps (rows, in) to (rows, out) or, as a stack, (stack, rows, in) to (stack, rows, out).
        """
        keras, _ = load_keras()
        axes = () if stack is None else (stack,)
        model = keras.Sequential([keras.Input(batch_shape=(*axes, None, self.sizes[0]))], name=name)
        for depth, (inputs, units) in enumerate(pairwise(self.sizes), start=2):
            hidden = depth < len(self.sizes)
            options = {"activation": "relu" if hidden else None, "kernel_initializer": "zeros"}
            model.add(
                keras.layers.EinsumDense("ubi,uio->ubo", (None, units), bias_axes="uo", **options)
                if axes
                else keras.layers.Dense(units, **options)
            )
            limit = np.sqrt(6 / (inputs + units)) if hidden else 0  # Glorot's, for each one alone
            model.weights[-2].assign(rng.uniform(-limit, limit, (*axes, inputs, units)))
        return model


@dataclass(frozen=True)
class OptionScorer(Perceptron):
    """One perceptron, run on each option's columns. The options' outputs lie side by side.

    A first action that takes no option has zeros, which the options' scores are measured from.
    """

    columns: Array  # (options, sizes[0])
    idle_outputs: int

    @classmethod
    def of(cls, spec: Spec, hidden: Sequence[int], outputs: int) -> Self:
        """One that gives so many outputs for each action."""
        user, own = spec.part_columns
        idle = int(spec.options[0] == NO_OPTION)
        ways = (spec.actions - idle) // max(len(own), 1)
        if not (own.size and np.array_equal(spec.options[idle:], np.arange(len(own)).repeat(ways))):
            raise InputError(
                "agent.network: 'per-option' needs a feature of each option, and as many actions "
                "for each; use 'flat'"
            )
        columns = np.c_[np.tile(user, (len(own), 1)), own]
        return cls([columns.shape[1], *hidden, outputs * ways], columns, idle * outputs)

    def __call__(self, weights: Sequence[Any], values: Any, ops: Operations) -> Any:
        *stack, rows, _ = values.shape
        options, inputs = self.columns.shape
        own = ops.take(values, self.columns.ravel(), axis=-1)
        outputs = super().__call__(weights, ops.reshape(own, (*stack, rows * options, inputs)), ops)
        outputs = ops.reshape(outputs, (*stack, rows, options * self.sizes[-1]))
        idle = [0 * outputs[..., :1]] * self.idle_outputs
        return ops.concatenate([*idle, outputs], -1) if idle else outputs


class Snapshot:
    """A network with fixed weights, in NumPy, which for a few rows is 30 times faster than Keras.

    With a stack of weights, each row goes through those of its user.
    """

    def __init__(self, network: Perceptron, weights: Sequence[Array]) -> None:
        self.weights = weights
        self._network = network
        self._policies = len(weights[0]) if weights[0].ndim == 3 else 1
        self._shared = [x.reshape(-1, x.shape[-1]) for x in weights]
        self._everyone = np.arange(self._policies, dtype=np.int32).tobytes()
        self._remembered: dict[tuple[bytes, bytes], Array] = {}

    def __call__(self, observation: Array, user: Array) -> Array:
        if observation.strides[0]:
            return self._outputs(observation, user)
        # One broadcast row is a clock, whose readings often come round again.
        key = observation[:1].tobytes(), user.tobytes()
        outputs = self._remembered.get(key)
        if outputs is None:
            outputs = self._outputs(np.ascontiguousarray(observation), user)
            if len(self._remembered) * (outputs.size + observation.shape[1]) < _REMEMBERED_NUMBERS:
                self._remembered[key] = outputs
        return outputs.copy()

    def _outputs(self, observation: Array, user: Array) -> Array:
        if self._policies == 1:
            return self._network(self._shared, observation, NUMPY)
        turns = len(user) // self._policies
        if user.tobytes() != self._everyone * turns:
            own = [x[user] for x in self.weights]
            return self._network(own, observation[:, None], NUMPY)[:, 0]
        by_policy = observation.reshape(turns, self._policies, -1).swapaxes(0, 1)
        return self._network(self.weights, by_policy, NUMPY).swapaxes(0, 1).reshape(len(user), -1)
