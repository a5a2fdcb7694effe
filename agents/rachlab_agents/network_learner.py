"""What the learners with networks share: sizes and limits, acting, saving and loading."""

import functools
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from rachlab_agents.archive import Arrays
from rachlab_agents.backend import KERAS_BYTES, check_backend
from rachlab_agents.interface import Array, Learner, Requests, Spec
from rachlab_agents.keras_file import read_weights
from rachlab_agents.learner_settings import LearnerSettings
from rachlab_agents.networks import OptionScorer, Perceptron, Snapshot
from rachlab_agents.settings import InputError

if TYPE_CHECKING:
    from rachlab_agents.trainer import Trainer

MAX_WEIGHTS = 100_000_000

Layers = Annotated[list[Annotated[int, Field(ge=1, le=4_096)]], Field(max_length=8)]


class NetworkSettings(LearnerSettings):
    #: "flat" sees all options at once; "per-option" scores each of them with the same weights.
    network: Literal["flat", "per-option"] = "flat"
    hidden: Layers
    learning_rate: Annotated[float, Field(gt=0, le=10)]
    #: The learning rate halves in this many episodes; 0 keeps it constant.
    half_life: Annotated[float, Field(ge=0, le=1e9)] = 0.0

    def rate_after(self, episodes: int) -> float:
        return self.learning_rate * (0.5 ** (episodes / self.half_life) if self.half_life else 1)

    def network_for(self, spec: Spec, outputs: int = 1) -> Perceptron:
        """One that gives so many outputs for each action."""
        if self.network == "flat":
            return Perceptron([spec.width, *self.hidden, outputs * spec.actions])
        return OptionScorer.of(spec, self.hidden, outputs)


class _Loaded(NamedTuple):
    file: bytes
    weights: list[Array]


class NetworkLearner(Learner):
    """A subclass names its networks and its loss, and makes batches for the trainer.

    A loaded model acts in NumPy alone, and TensorFlow is loaded only if it goes on to train.
    """

    settings: NetworkSettings
    model_file = "model.keras"
    model_settings: ClassVar[tuple[str, ...]] = ("observation", "network", "hidden", "weights")
    #: The file beside the model with the rest of a checkpoint, and its names for variables.
    state_file: ClassVar[str] = "learner.npz"
    _state_names: ClassVar[str] = "training_{}"
    #: How many times over the weights are held: as model, target, moments, gradients and snapshots.
    _held_times: ClassVar[int] = 9

    @classmethod
    def features(cls, settings: Any) -> tuple[str, ...]:
        return tuple(settings.observation)

    @classmethod
    def fits_any_options(cls, settings: Any) -> bool:
        return settings.network == "per-option"

    @classmethod
    @abstractmethod
    def networks(cls, spec: Spec, settings: Any) -> dict[str, Perceptron]:
        """The first is the one that acts, with an output for each action."""

    @classmethod
    @abstractmethod
    def loss(
        cls, settings: Any, networks: Mapping[str, Any], batch: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Named scalars from one policy's batch. "loss" is descended, and all are reported."""

    @abstractmethod
    def choose(self, scores: Array, requests: Requests) -> Array:
        """The acting rule: an allowed action for each row, from the network's (rows, actions)."""

    @classmethod
    def memory_bytes(cls, spec: Spec, settings: Any, decisions: int) -> int:
        cls._check(spec, settings)
        parameters = sum(x.parameters for x in cls.networks(spec, settings).values())
        held = 4 * settings.policies(spec) * parameters * cls._held_times
        if not decisions:
            return held
        check_backend()
        return KERAS_BYTES + held + spec.transition_bytes(decisions)

    @classmethod
    def _check(cls, spec: Spec, settings: Any) -> None:
        if not spec.width:
            raise InputError("agent.observation: these features have no columns; name another")
        acting, *_ = cls.networks(spec, settings).values()
        weights = settings.policies(spec) * acting.parameters
        if weights > MAX_WEIGHTS:
            raise InputError(
                f"agent.hidden: the networks would hold {weights:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}; change agent.observation, agent.hidden or agent.weights"
            )

    def __init__(self, spec: Spec, settings: Any, rng: np.random.Generator) -> None:
        super().__init__(spec, settings, rng)
        self._check(spec, settings)
        self._networks = self.networks(spec, settings)
        self._acting_name, self._acting_network = next(iter(self._networks.items()))
        self._policies = settings.policies(spec)
        self._first_rng = rng
        self._loaded: _Loaded | None = None
        self._built: Trainer | None = None

    @property
    def _stack(self) -> int | None:
        """The length of the weights' leading axis, if they have one."""
        return self._policies

    @abstractmethod
    def _trainer_options(self) -> dict[str, Any]:
        """The arguments of `Trainer` besides the networks, their stack, generator and loss."""

    def prepare_to_train(self) -> None:
        from rachlab_agents.trainer import Trainer

        if not self._built:
            loss = functools.partial(self.loss, self.settings)
            options = self._trainer_options()
            self._built = Trainer(self._networks, self._stack, self._first_rng, loss, **options)
            if self._loaded:
                self._built.assign(self._loaded.weights)

    @property
    def _trainer(self) -> Trainer:
        self.prepare_to_train()
        assert self._built
        return self._built

    @functools.cached_property
    def _snapshot(self) -> Snapshot:
        return self._take_snapshot()

    def act(self, requests: Requests) -> Array:
        return self.choose(self._snapshot(requests.observation, requests.user), requests)

    def _take_snapshot(self) -> Snapshot:
        return Snapshot(self._acting_network, self._trainer.weights(self._acting_name))

    def save(self, folder: Path, resumable: bool) -> None:
        if self._loaded and not self._built:
            (folder / self.model_file).write_bytes(self._loaded.file)
        else:
            self._trainer.model.save(folder / self.model_file)
        if state := self._state(resumable):
            np.savez(folder / self.state_file, allow_pickle=False, **state)

    def load(self, model: Path) -> None:
        shapes = [network.shapes(self._stack) for network in self._networks.values()]
        weights = read_weights(model, [shape for own in shapes for shape in own])
        self._loaded = _Loaded(model.read_bytes(), weights)
        self._snapshot = Snapshot(self._acting_network, weights[: len(shapes[0])])
        if self._built:
            self._built.assign(weights)
        if model.with_name(self.state_file).exists():
            self._restore(Arrays(model.with_name(self.state_file)))

    def _state(self, resumable: bool) -> dict[str, Any]:
        variables = enumerate(self._trainer.state_variables() if resumable else [])
        return {self._state_names.format(index): x.numpy() for index, x in variables}

    def _restore(self, state: Arrays) -> None:
        for index, variable in enumerate(self._trainer.state_variables()):
            if variable.name != "learning_rate":  # which is the settings' to say
                variable.assign(state.get(self._state_names.format(index), variable.shape))
