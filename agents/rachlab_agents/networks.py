"""Keras perceptrons, shared by all users or held per user as one stacked computation.

Importing this module loads TensorFlow, so agents do it only once they need a network.
"""

import os
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from rachlab_agents.settings import InputError

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # XLA does not use it, and it prints a banner

import keras
import tensorflow as tf

__all__ = ["keras", "load_weights", "perceptron", "tf"]

# These networks are too small to split, and one thread adds up in the same order on any machine.
with suppress(RuntimeError):  # the user's program has started TensorFlow already
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)


def perceptron(
    sizes: Sequence[int], copies: int | None, rng: np.random.Generator, name: str
) -> Any:
    """A ReLU network with these layer sizes, from input to output, that starts by giving zeros.

    A shared one maps (batch, in) to (batch, out). With `copies`, each has weights of its own, and
    the model maps (copies, batch, in) to (copies, batch, out).
    """
    stack = () if copies is None else (copies,)
    model = keras.Sequential([keras.Input(batch_shape=(*stack, None, sizes[0]))], name=name)
    weights: list[Any] = []
    for depth, (inputs, units) in enumerate(pairwise(sizes), start=2):
        hidden = depth < len(sizes)
        options = {"activation": "relu" if hidden else None, "kernel_initializer": "zeros"}
        if copies is None:
            model.add(keras.layers.Dense(units, **options))
        else:
            model.add(
                keras.layers.EinsumDense("ubi,uio->ubo", (None, units), bias_axes="uo", **options)
            )
        limit = np.sqrt(6 / (inputs + units)) if hidden else 0  # Glorot's, for each copy alone
        weights += [rng.uniform(-limit, limit, (*stack, inputs, units)), 0]
    for variable, value in zip(model.weights, weights, strict=True):
        variable.assign(np.broadcast_to(value, variable.shape))
    return model


def load_weights(model: Any, path: Path) -> None:
    """Fill a model from a `.keras` file. Only numbers are read: its layers are never built."""
    try:
        model.load_weights(path)
    except (zipfile.BadZipFile, KeyError, OSError) as error:
        raise InputError(f"{path} is not a whole Keras model: {error}") from None
    except ValueError:
        raise InputError(
            f"{path} does not fit this network; it was trained with other agent settings, or on a "
            "scenario with other actions or features"
        ) from None
