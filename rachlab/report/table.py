"""A table of words and estimates, and its forms: text, CSV, LaTeX and Markdown."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rachlab.files import write_text
from rachlab.sweep.statistics import Estimate

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after \\ they would start its argument
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "²": r"$^2$",
    "°": r"$^\circ$",
    "µ": r"$\mu$",
}


class Number(NamedTuple):
    estimate: Estimate
    decimals: int
    unit: str = ""
    is_best: bool = False

    def __str__(self) -> str:
        value, margin = self.estimate
        if not math.isfinite(value):
            return "n/a"
        interval = f" ± {margin:.{self.decimals}f}" if math.isfinite(margin) else ""
        return f"{value:z.{self.decimals}f}{interval}{self.unit}"


def percent(share: Estimate) -> Number:
    return Number(share.scaled(100), 1, "%")


Cell = str | Number


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()

    @property
    def numeric(self) -> list[bool]:
        columns = range(len(self.columns))
        return [any(isinstance(row[column], Number) for row in self.rows) for column in columns]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_csv(folder / f"{self.name}.csv", self._csv_rows())
        write_text(folder / f"{self.name}.tex", self.latex())

    def latex(self) -> str:
        def line(cells: Iterable[Cell]) -> str:
            return " & ".join(map(_latex_cell, cells)) + r" \\"

        alignment = "".join("r" if numeric else "l" for numeric in self.numeric)
        lines = [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table*}\centering\small",
            rf"\caption{{{_latex(' '.join([f'{self.title}.', *self.notes]))}}}",
            rf"\label{{tab:{self.name}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            line(self.columns),
            r"\midrule",
            *map(line, self.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        def line(cells: Iterable[Cell]) -> str:
            return "| " + " | ".join(re.sub(r"([|<*])", r"\\\1", str(c)) for c in cells) + " |"

        rule = "|" + "|".join("--:" if numeric else "---" for numeric in self.numeric) + "|"
        return "\n".join([line(self.columns), rule, *map(line, self.rows)])

    def _csv_rows(self) -> list[list[Any]]:
        """Each estimate takes two columns: its value, and half its interval's width."""
        lines: list[list[Any]] = [[] for _ in range(len(self.rows) + 1)]
        for heading, numeric, *cells in zip(self.columns, self.numeric, *self.rows, strict=True):
            if any(isinstance(cell, Number) and cell.unit == "%" for cell in cells):
                heading += ", %"
            lines[0] += [heading, f"{heading} (95% margin)"] if numeric else [heading]
            for line, cell in zip(lines[1:], cells, strict=True):
                if isinstance(cell, Number):
                    line += [float(f"{part:.6g}") for part in cell.estimate]
                else:
                    line += [cell, ""] if numeric else [cell]
        return lines


def write_csv(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    write_text(path, text.getvalue())


def _csv_cell(value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        return ""
    # A spreadsheet would run such text as a formula.
    if isinstance(value, str) and re.match(r"\s*[=+@]|\s*-(?![\d.]+(e[-+]?\d+)?$)", value):
        return f"'{value}"
    return value


def _latex_cell(cell: Cell) -> str:
    text = _latex(str(cell))
    return rf"\textbf{{{text}}}" if isinstance(cell, Number) and cell.is_best else text


def _latex(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in text)
