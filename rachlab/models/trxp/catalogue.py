"""The names that the C++ declares: its features, and the words behind its codes."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ns3bridge import Simulator
from rachlab.bindings import native_path
from rachlab.scenarios.features import Features


class Feature(NamedTuple):
    width: int  # for each option, if it is per option
    per_option: bool
    oracle: bool
    groups: Sequence[str]


class Catalogue(NamedTuple):
    features: Mapping[str, Feature]
    #: How a request can end. A decision's `fate` has one more word, for a request that goes on.
    fates: Sequence[str]
    #: By the name of the column that holds their codes.
    words: Mapping[str, Sequence[str]]
    #: What a delay is made of, on NR.
    delay_parts: Sequence[str]

    def offer(self, idle: Mapping[str, str]) -> Features:
        """Idle features join no group, so that a group keeps its width until they are on."""
        live = {name: x for name, x in self.features.items() if name not in idle}
        groups: dict[str, list[str]] = {}
        for name, feature in live.items():
            for group in feature.groups:
                groups.setdefault(group, []).append(name)
        local = [name for name, feature in live.items() if not feature.oracle]
        return Features(local, [name for name in live if name not in local], groups, idle)


@cache
def catalogue() -> Catalogue:
    """No setting changes it, so a program with no nodes is asked, once."""
    with Simulator([native_path("trxp-selection")]) as program:
        declared = {key: json.loads(text) for key, text in program.metadata.items()}
    return Catalogue(
        {name: Feature(**feature) for name, feature in declared["features"].items()},
        declared["request_fates"],
        {column: declared[column] for column in ("fate", "event", "rrc_state")},
        declared["delay_parts"],
    )
