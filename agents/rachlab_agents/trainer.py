"""The one trainer: it holds networks and their optimiser, and descends any loss in XLA.

A policy is one set of weights: all users share one, or each has their own. Batches are named
columns with the axes (updates, policies, rows, ...). Importing this module loads TensorFlow.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rachlab_agents.backend import load_keras
from rachlab_agents.groups import rounded_up
from rachlab_agents.interface import Array
from rachlab_agents.networks import Operations, Perceptron
from rachlab_agents.settings import InputError

keras, tf = load_keras()

Tensors = Mapping[str, Any]
#: From the networks by name, as functions of observations, and one policy's batch, to named
#: numbers. "loss" is descended.
Loss = Callable[[Tensors, Tensors], Tensors]


class Trainer:
    """With a `target_rate`, the loss also gets "target": the first network, following slowly.

    `stack` is the number of policies, or None for one that is stored as plain `Dense` layers.
    `prepare` turns what `update` is given into batches, inside the compiled loop.
    """

    def __init__(
        self,
        networks: Mapping[str, Perceptron],
        stack: int | None,
        rng: np.random.Generator,
        loss: Loss,
        optimizer: Any,
        target_rate: float = 0.0,
        prepare: Callable[[Any], Tensors] = dict,
    ) -> None:
        models = {name: x.keras_model(name, stack, rng) for name, x in networks.items()}
        self.model, *others = models.values()
        if others:
            state = keras.Input(batch_shape=self.model.input_shape)
            self.model = keras.Model(state, [model(state) for model in models.values()])
        self._networks, self._stacked = dict(networks), stack is not None
        self._variables = {name: model.weights for name, model in models.items()}
        self._trained = list(networks)
        if target_rate:
            self._networks["target"] = networks[self._trained[0]]
            self._variables["target"] = [
                keras.Variable(x.numpy(), trainable=False)
                for x in self._variables[self._trained[0]]
            ]
        self._loss, self._prepare, self._target_rate = loss, prepare, target_rate
        self._optimizer = optimizer
        optimizer.build(self._trainable())
        compiled = functools.partial(tf.function, jit_compile=True, autograph=False)
        self._compiled_update, self._compiled_apply = map(compiled, (self._update, self._apply))

    def update(
        self, batches: Any, observations: Array | None = None, count: int | None = None
    ) -> dict[str, float]:
        """One step of the optimiser for each batch. Gives the means of what the loss named.

        With a table of observations, the column "observation" holds row numbers of that table.
        With a `count`, only so many batches are used, and another count needs no compiling.
        """
        table = None if observations is None else _padded(observations)
        means = self._compiled_update(batches, table, None if count is None else np.int32(count))
        return {name: float(mean) for name, mean in means.items()}

    def apply(self, function: Loss, batch: Tensors) -> dict[str, Array]:
        """What a function of the networks gives for one batch, whose first axis is the policies."""
        return {name: x.numpy() for name, x in self._compiled_apply(function, batch).items()}

    def weights(self, name: str) -> list[Array]:
        weights = [variable.numpy() for variable in self._variables[name]]
        if not all(np.isfinite(layer).all() for layer in weights):
            raise InputError("agent.learning_rate: training has diverged; lower it")
        return weights

    def state_variables(self) -> list[Any]:
        """What training needs to go on exactly, besides the model."""
        return [*self._variables.get("target", []), *self._optimizer.variables]

    def set_learning_rate(self, rate: float) -> None:
        self._optimizer.learning_rate = rate

    def assign(self, weights: Sequence[Array]) -> None:
        """Take on the weights of all the networks."""
        for variable, values in zip(self._trainable(), weights, strict=True):
            variable.assign(values)
        for slow, fast in self._following():
            slow.assign(fast)

    def _trainable(self) -> list[Any]:
        return [variable for name in self._trained for variable in self._variables[name]]

    def _following(self) -> list[tuple[Any, Any]]:
        return list(zip(self._variables.get("target", []), self._trainable(), strict=False))

    def _update(self, given: Any, observations: Any, count: Any) -> Tensors:
        batches = self._prepare(given)
        size = tf.nest.flatten(batches)[0].shape[0]
        count = size if count is None else count
        names: list[str] = []  # known once the loop's body has been traced

        def step(index: Any, means: Any) -> Any:
            report = self._descend({key: x[index] for key, x in batches.items()}, observations)
            names[:] = report
            return index + 1, means.write(index, [tf.reduce_mean(x) for x in report.values()])

        start = (0, tf.TensorArray(tf.float32, size))
        _, means = tf.while_loop(lambda index, _: index < count, step, start)
        overall = tf.reduce_sum(means.stack(), axis=0) / tf.cast(count, tf.float32)
        return dict(zip(names, tf.unstack(overall), strict=True))

    def _descend(self, batches: Tensors, observations: Any) -> Tensors:
        def of_one_policy(weights: Tensors, batch: Tensors) -> tuple[list[Any], Tensors]:
            if observations is not None:
                batch = {**batch, "observation": tf.gather(observations, batch["observation"])}
            trained = [x for name in self._trained for x in weights[name]]
            with tf.GradientTape() as tape:
                tape.watch(trained)
                report = self._loss(self._bind(weights), batch)
            return tape.gradient(report["loss"], trained, unconnected_gradients="zero"), report

        gradients, report = self._for_each_policy(of_one_policy, self._variables, batches)
        self._optimizer.apply(gradients, self._trainable())
        for slow, fast in self._following():
            slow.assign(slow + self._target_rate * (fast - slow))
        return report

    def _apply(self, function: Loss, batches: Tensors) -> Tensors:
        def of_one_policy(weights: Tensors, batch: Tensors) -> Tensors:
            return function(self._bind(weights), batch)

        results = self._for_each_policy(of_one_policy, self._variables, batches)
        return results if self._stacked else {name: x[None] for name, x in results.items()}

    def _bind(self, weights: Tensors) -> Tensors:
        """Each network as a function of observations."""
        ops = Operations(tf.nn.relu, tf.gather, tf.reshape, tf.concat)
        return {x: functools.partial(self._networks[x], weights[x], ops=ops) for x in weights}

    def _for_each_policy(self, function: Callable[..., Any], variables: Any, inputs: Any) -> Any:
        """One at a time, so that the activations are few and stay in cache."""
        weights = tf.nest.map_structure(tf.convert_to_tensor, variables)
        if not self._stacked:
            return function(weights, tf.nest.map_structure(lambda x: x[0], inputs))
        one = tf.nest.map_structure(
            lambda x: tf.TensorSpec(x.shape[1:], x.dtype), (weights, inputs)
        )
        traced = tf.function(function, autograph=False).get_concrete_function(*one)
        return tf.map_fn(
            lambda own: traced(*own), (weights, inputs), fn_output_signature=traced.output_dtypes
        )


def _padded(table: Array) -> Any:
    return tf.pad(table, [(0, rounded_up(len(table)) - len(table)), (0, 0)])
