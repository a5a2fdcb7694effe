"""The manual's examples, run as they are written but for a few episodes, and smaller if slow."""

import os
import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

import rachlab
from rachlab.cli import carry_out

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: Commands that install or measure, and those that have tests of their own.
ELSEWHERE = re.compile(
    r"make |source |sudo |docker |dask |rm |.*pip |.*benchmarks/|.*reproduce(?! --list)|\w+=|"
    r".*buildtools/|.*--scheduler|.*stable_baselines|.*handover"
)
SHORT = {
    "run": ["--eval-episodes", "1"],
    "compare": ["--eval-episodes", "1", "--seeds", "1", "--workers", "1"],
    "sweep": ["--eval-episodes", "1", "--seeds", "1", "--workers", "1"],
}
LEARNERS = re.compile("dqn|ppo|erach|tabular-q|actor-critic|rsrp-offsets|Recurrent")
#: The scenarios whose episodes take seconds.
FEWER_USERS = {"fullstack": 30, "tr37868-control": 3000}
SUFFIXES = {"python": "py", "toml": "toml", "csv": "csv"}


def blocks(page):
    """Each block's language and text, and the file that it is said to be."""
    for found in re.finditer(r"((?:^.+\n)*)\n```(\w+)\n((?s:.*?))^```", page.read_text(), re.M):
        before, language, text = found.groups()
        file = rf"([\w-]+\.{SUFFIXES.get(language)})"
        names = re.findall(rf"(?<!\[)`{file}`[:. ]", before) or re.findall(rf"\A# {file}", text)
        yield language, text, names[0] if names else None


def run_line(line):
    main_job = "python agents/run_dqn.py", "rachlab run --agent dqn --baselines"
    words = shlex.split(line.replace(*main_job), comments=True)
    if words[0] != "rachlab":
        path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        result = subprocess.run(line, shell=True, env=os.environ | path, capture_output=True)
        assert result.returncode == 0, (line, result.stderr)
        return
    assert not carry_out([*words[1:], *shortened(words)]), line


def shortened(words):
    if words[1] not in SHORT:
        return []
    after = dict(pairwise(words))
    more = SHORT[words[1]] + ["--no-figures"] * ("--out" not in words)
    agents = after.get("--agent") or after.get("--agents", "dqn")
    if LEARNERS.search(agents) and "--load" not in words:
        more += ["--episodes", "2"]
    if users := FEWER_USERS.get(after.get("--scenario")):
        more += ["--set", f"users.count={users}"]
    return more


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_of_a_page_run(page, write, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")  # so that a program is compiled once
    found = list(blocks(page))
    for language, text, name in found:
        if name or language == "csv":
            write(name or "sites.csv", text)
    names = {"__name__": "__main__"}
    for language, text, name in found:
        if re.search(r"path/to/ns-3|starlink\.tle", text):
            continue  # it needs something that only the reader has
        if language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                if not ELSEWHERE.match(line):
                    run_line(line)
        elif language == "python" and not name:
            exec(compile(text, str(page), "exec"), names)
        elif name == "grid.toml":
            run_line("rachlab sweep grid.toml --agents rsrp,actor-critic --vary users.count=90")
        elif language == "toml":
            assert rachlab.load_scenario(name or write("shown.toml", text)).model


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
            anchors = {re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings}
            assert anchor in anchors, f"{target}#{anchor}"
