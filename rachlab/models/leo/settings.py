"""A whole LEO scenario: its tables, and the checks that span them."""

import hashlib
from pathlib import Path
from typing import Self

from pydantic import model_validator

from rachlab.files import located
from rachlab.models.leo import sections
from rachlab.validation import Layer, read_text
from rachlab_agents.settings import InputError, Settings

MAX_LINKS = 50_000_000
MAX_ACTIONS = 4_097
MAX_FILE_BYTES = 200_000_000
#: Around a real site the terminals stand on flat ground and share one view of the sky.
MAX_SPACING_AT_A_SITE_M = 50_000
MAX_SECONDS_AT_A_SITE = 7_200


class LeoSettings(Settings):
    episode: sections.Episode
    terminals: sections.Terminals
    constellation: sections.Constellation
    site: sections.Site
    channel: sections.Channel
    access: sections.Access
    reward: sections.Reward

    @property
    def options(self) -> int:
        """How many satellites a terminal chooses among."""
        lanes = self.constellation.model == "lanes"
        return self.constellation.planes if lanes else self.site.candidates

    @property
    def episode_seconds(self) -> float:
        return self.episode.slots * self.access.slot_ms / 1000

    @property
    def requests_per_episode(self) -> int:
        return self.episode.slots * self.terminals.count

    def idle_keys(self) -> dict[str, str]:
        keys = sections.Site.model_fields if self.constellation.model == "lanes" else ()
        return {f"site.{key}": 'constellation.model = "walker" or "file"' for key in keys}

    @model_validator(mode="after")
    def _check(self) -> Self:
        links = self.requests_per_episode * max(self.options, 4)
        if links > MAX_LINKS:
            most = self.terminals.count * MAX_LINKS // links
            raise ValueError(
                f"terminals.count: the limit is {most:,} with {self.episode.slots:,} slots and "
                f"{self.options} satellites to choose from; lower episode.slots for more"
            )
        actions = 1 + self.options * self.access.preambles
        if self.access.choose_preamble and actions > MAX_ACTIONS:
            raise ValueError(
                f"access.preambles: choosing among them makes {actions:,} actions; the limit is "
                f"{MAX_ACTIONS:,}"
            )
        if self.constellation.model == "lanes":
            return self
        if self.terminals.spacing_m > MAX_SPACING_AT_A_SITE_M:
            raise ValueError(
                f"terminals.spacing_m: the terminals of a site share one view of the sky, so the "
                f"limit is {MAX_SPACING_AT_A_SITE_M:,}"
            )
        if self.episode_seconds > MAX_SECONDS_AT_A_SITE:
            raise ValueError(
                f"episode.slots: they last {self.episode_seconds:,.0f} s; at a site the limit is "
                f"{MAX_SECONDS_AT_A_SITE:,} s"
            )
        return self


def read_catalogue_text(path: Path) -> tuple[str, str]:
    """The text of a file of orbits, and its digest."""
    try:
        text = read_text(located(path), MAX_FILE_BYTES)
    except InputError as error:
        raise InputError(f"constellation.file: {error}") from None
    return text, hashlib.sha256(text.encode()).hexdigest()


def with_orbit_file(layer: Layer) -> Layer:
    """Naming a file selects it, and its digest joins the run's identity."""
    table = layer.values.get("constellation")
    if not (isinstance(table, dict) and isinstance(table.get("file"), str) and table["file"]):
        return layer
    path = (layer.folder / Path(table["file"]).expanduser()).resolve()
    try:
        digest = table.get("file_sha256") or read_catalogue_text(path)[1]
    except InputError as error:
        raise InputError(f"{layer.source}: {error}") from None
    resolved = {"model": "file"} | table | {"file": str(path), "file_sha256": digest}
    return layer._replace(values=layer.values | {"constellation": resolved})
