"""The command line that sets an ns-3 program's attributes from a scenario."""

from pathlib import Path
from typing import Any

from rachlab.files import located
from rachlab.models.trxp import nr
from rachlab.models.trxp.attributes import as_text, assignments, options, take
from rachlab.models.trxp.classes import POWERS, class_sizes
from rachlab.models.trxp.sections import Access, Channel, Trxp
from rachlab.models.trxp.settings import TrxpSettings

_NR_PARTS = (
    "--prach=ns3::NrPrachConfiguration",
    "--scheduler=ns3::BeamScheduler",
)


def arguments(scenario: TrxpSettings) -> list[str]:
    needs_beams = scenario.nr and not scenario.map_file
    links = "BeamLinkModel" if needs_beams else link_model(scenario.channel)[0]
    return [
        f"--users={scenario.users.count}",
        f"--links=ns3::{links}",
        *(_NR_PARTS if scenario.nr else ()),
        *options(attribute_values(scenario)),
        *map(_site, scenario.trxps, scenario.beams, strict=True),
        *(_class(scenario, name) for name in scenario.classes),
    ]


def _class(scenario: TrxpSettings, name: str) -> str:
    own, size = scenario.classes[name], class_sizes(scenario.classes, scenario.users.count)[name]
    deadline_ms = scenario.of_class(name).access.delay_budget_ms
    reward = {"toll": own.toll, "delay_budget_ms": deadline_ms}
    values = [
        *assignments(own.powers | own.access),
        *(f"BurstTraffic.{x}" for x in assignments(own.traffic)),
        *(f"Reward.{x}" for x in assignments(reward)),
    ]
    return f"class:{size}:{'|'.join(values)}"


def _site(site: Trxp, beams: int) -> str:
    return f"site:{as_text(site.position_m)}:{'|'.join(assignments(site_values(site, beams)))}"


def site_values(site: Trxp, beams: int) -> dict[str, Any]:
    return site.model_dump(include={"power_dbm", "antenna_gain_db", "state"}) | {
        "beams": beams,
        "sector": site.azimuth_deg is not None,
        "azimuth_deg": site.azimuth_deg or 0,
        "tilt_deg": site.tilt_deg or 0,
    }


def attribute_values(scenario: TrxpSettings) -> dict[str, dict[str, Any]]:
    """The scenario's keys, by the C++ class that has them as attributes."""
    users, access = dict(scenario.users), scenario.access
    del users["count"], users["movement"]
    links, link_values = link_model(scenario.channel)
    coverage = scenario.channel.model_dump(
        exclude={"model", "map", "frequency_ghz", "redraw_distance_m"}
    )
    coverage |= take(users, "antenna_gain_db") | {"beams_offered": scenario.beams_offered}
    if scenario.nr:
        owners = nr.procedure_values(scenario.nr, access) | nr.link_values(scenario.nr, links)
    else:
        owners = _procedure_values(access)
    owners["RachParameters"] |= take(users, *POWERS)
    if scenario.map_file:
        users["streets"] = link_values["map"]
    if scenario.cells:
        owners["RachParameters"]["barring"] = "controlled"
    return owners | {
        links: link_values,
        "Coverage": coverage,
        "BurstTraffic": scenario.traffic.model_dump(exclude={"file"})
        | {"duration_ms": scenario.duration_ms},
        "Reward": dict(scenario.reward) | {"delay_budget_ms": access.delay_budget_ms, "toll": 0},
        "PlacementHelper": users | {f"area_{key}": value for key, value in scenario.area},
    }


def _procedure_values(access: Access) -> dict[str, dict[str, Any]]:
    values = access.model_dump(exclude={"delay_budget_ms"})
    return {
        "PeriodicPrachConfiguration": take(values, "occasion_period_ms", "preambles"),
        "WindowScheduler": take(values, "grants_per_occasion", "msg4_per_slot"),
        "RachParameters": values | {"reselect_beam": False, "delay_from": "occasion"},
    }


def link_model(channel: Channel) -> tuple[str, dict[str, Any]]:
    """The C++ class of a channel, and its attributes."""
    carrier = {"frequency_ghz": channel.frequency_ghz}
    if channel.model == "ideal":
        return "PropagationLinkModel", {}
    if channel.model == "map":
        return "RadioMapLinkModel", {"map": located(Path(channel.map or ""))}
    if channel.model == "akdeniz":
        return "AkdenizLinkModel", carrier | {"redraw_distance_m": channel.redraw_distance_m}
    return "ThreeGppLinkModel", carrier | {"scenario": channel.model.removeprefix("3gpp-")}
