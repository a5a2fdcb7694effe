"""What a terminal knows when it decides, scaled to about 1."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rachlab.models.iot.queues import Queues
from rachlab.models.iot.region import View
from rachlab.models.iot.satellites import Satellites
from rachlab.models.iot.settings import IotSettings
from rachlab.scenarios.features import Features
from rachlab_agents.interface import NO_OPTION, Array, Spec

PER_OPTION = ("visible", "heard", "signal", "elevation", "serving", "load", "barring", "crowding")
_PAPER = ("slot", "elevation", "collision", "action")
FEATURES = Features(
    local=(*PER_OPTION, "queue", "age", "rested", "collision", "action", "slot", "frame"),
    groups={
        "local": ("heard", "serving", "load", "crowding", "rested"),
        "paper": _PAPER,
        "paper-clock": (*_PAPER, "frame"),
    },
)


class Asked(NamedTuple):
    """The terminals that decide at one occasion."""

    occasion: int
    terminals: Array
    view: View
    margin_db: Array  # (terminals, candidates)
    serving: Array  # bool, likewise: it needs no switch
    last_action: Array
    has_failed: Array  # with its last action
    rested: Array  # 0 just after a delivery, and rising to 1


def spec_of(scenario: IotSettings, features: Sequence[str]) -> Spec:
    options = scenario.site.candidates
    widths = dict.fromkeys(PER_OPTION, options)
    widths |= {"action": options + 1, "frame": scenario.access.frame_slots}
    actions = np.r_[NO_OPTION, np.arange(options)]
    own = {name: widths.get(name, 1) for name in features}
    return Spec.of(scenario.terminals.count, actions, own, PER_OPTION)


def observe(
    scenario: IotSettings, spec: Spec, asked: Asked, queues: Queues, satellites: Satellites
) -> Array:
    occasion, terminals, view = asked[:3]
    traffic, frame = scenario.traffic, scenario.access.frame_slots
    now_ms = occasion * scenario.access.occasion_period_ms
    features: dict[str, Callable[[], Array]] = {
        "visible": lambda: view.visible,
        "heard": lambda: asked.margin_db >= 0,
        "signal": lambda: np.log1p(10 ** (asked.margin_db / 10)) / 3,
        "elevation": lambda: view.elevation_deg / 90,
        "serving": lambda: asked.serving,
        "load": lambda: satellites.load[view.satellite],
        "barring": lambda: 1 - satellites.barring_factor(view.satellite),
        "crowding": lambda: np.log1p(satellites.contenders[view.satellite]),
        "queue": lambda: queues.length[terminals, None] / traffic.queue_limit,
        "age": lambda: (
            (now_ms - queues.arrival_ms[queues.heads(terminals), None]) / traffic.deadline_ms
        ),
        "rested": lambda: asked.rested[:, None],
        "collision": lambda: asked.has_failed[:, None],
        "action": lambda: asked.last_action[:, None] == np.arange(spec.actions),
        "slot": lambda: np.array(2 * occasion / scenario.episode.occasions - 1),
        "frame": lambda: (occasion % frame == np.arange(frame)) * frame**0.5,
    }
    observation = np.empty((len(terminals), spec.width), np.float32)
    for name, columns in spec.features.items():
        values = features[name]()
        observation[:, columns] = values * view.visible if name in PER_OPTION else values
    return observation
