"""Figures, drawn from saved results only."""

from pathlib import Path
from typing import NamedTuple


class Picture(NamedTuple):
    """A saved figure."""

    stem: Path
    caption: str
    wide: bool = False

    @property
    def png(self) -> Path:
        return self.stem.with_name(f"{self.stem.name}.png")
