"""The Keras side of the actor-critic: its networks, its loss and one compiled update."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rachlab_agents.archive import read_arrays
from rachlab_agents.interface import Array
from rachlab_agents.networks import keras, load_weights, perceptron, tf

if TYPE_CHECKING:
    from rachlab_agents.actor_critic import ActorCriticSettings

OPTIMIZER_FILE = "optimizer.npz"
_OPTIMIZERS = {"rmsprop": keras.optimizers.RMSprop, "adam": keras.optimizers.Adam}


def loss(
    logits: Any, value: Any, batch: Sequence[Any], entropy_weight: float, variety_weight: float
) -> Any:
    """Eqs. 22 and 24 with the entropy bonus, as a mean over one network's real rows."""
    mask, action, returns, real = batch
    share = tf.cast(real, tf.float32)
    share /= tf.maximum(tf.reduce_sum(share), 1)
    log_policy = tf.nn.log_softmax(tf.where(mask, logits, -1e9))
    advantage = returns - value[:, 0]
    chosen = tf.reduce_sum(log_policy * tf.one_hot(action, logits.shape[1]), axis=1)
    by_row = advantage**2 / 2 - tf.stop_gradient(advantage) * chosen
    policy = tf.exp(log_policy)
    if entropy_weight:
        by_row += entropy_weight * tf.reduce_sum(policy * log_policy, axis=1)
    total = tf.reduce_sum(share * by_row)
    if variety_weight:
        usual = tf.reduce_sum(share[:, None] * policy, axis=0)
        total += variety_weight * tf.reduce_sum(usual * tf.math.log(usual + 1e-9))
    return total


def _call(network: Any, weights: Sequence[Any], inputs: Any) -> Any:
    """A single network's outputs with one copy's weights in place of its own."""
    fitted = [tf.reshape(x, own.shape) for x, own in zip(weights, network.weights, strict=True)]
    return network.stateless_call(fitted, [], inputs)[0]


class Networks:
    """A stack of actors and one of critics. Every array starts with the axes (copies, rows)."""

    def __init__(
        self,
        sizes: Sequence[int],
        copies: int,
        settings: "ActorCriticSettings",
        rng: np.random.Generator,
    ) -> None:
        self._settings = settings
        shapes = {"actor": sizes, "critic": [*sizes[:-1], 1]}
        self._actor, self._critic = (perceptron(x, copies, rng, name) for name, x in shapes.items())
        state = keras.Input(batch_shape=(copies, None, sizes[0]))
        self._model = keras.Model(state, [self._actor(state), self._critic(state)])
        # One copy at a time runs through these, so that its activations stay in cache.
        self._one_actor, self._one_critic = (
            perceptron(x, None, rng, name) for name, x in shapes.items()
        )
        self._variables = self._actor.weights + self._critic.weights
        rate = settings.learning_rate
        if settings.half_life:
            updates = settings.half_life * settings.updates
            rate = keras.optimizers.schedules.ExponentialDecay(rate, updates, 0.5)
        self._optimizer = _OPTIMIZERS[settings.optimizer](rate)
        self._optimizer.build(self._variables)
        self.update: Callable[..., None] = tf.function(
            self._update, jit_compile=True, autograph=False
        )
        self.values: Callable[[Array], Any] = tf.function(
            self._values, jit_compile=True, autograph=False
        )

    def actor_weights(self) -> list[Array]:
        return self._actor.get_weights()

    def _update(self, observation: Any, *batch: Any) -> None:
        layers, settings = len(self._actor.weights), self._settings

        def gradients_of_one(inputs: Any) -> list[Any]:
            weights, state, rest = inputs
            with tf.GradientTape() as tape:
                tape.watch(weights)
                logits = _call(self._one_actor, weights[:layers], state)
                value = _call(self._one_critic, weights[layers:], state)
                total = loss(logits, value, rest, settings.entropy, settings.variety)
            return tape.gradient(total, weights)

        weights = [tf.convert_to_tensor(variable) for variable in self._variables]
        gradients = tf.map_fn(
            gradients_of_one,
            (weights, observation, batch),
            fn_output_signature=[tf.float32] * len(weights),
        )
        self._optimizer.apply(gradients, self._variables)

    def _values(self, observation: Any) -> Any:
        return tf.map_fn(
            lambda one: _call(self._one_critic, *one)[:, 0],
            ([tf.convert_to_tensor(variable) for variable in self._critic.weights], observation),
            fn_output_signature=tf.float32,
        )

    def save(self, path: Path, resumable: bool) -> None:
        self._model.save(path)
        if resumable:
            np.savez(
                path.with_name(OPTIMIZER_FILE), *(x.numpy() for x in self._optimizer.variables)
            )

    def load(self, path: Path) -> None:
        load_weights(self._model, path)
        if path.with_name(OPTIMIZER_FILE).exists():
            self._optimizer.set_weights(list(read_arrays(path.with_name(OPTIMIZER_FILE)).values()))
