"""Intervals, tables, the page, and the reproduction's verdicts."""

import csv
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rachlab
from rachlab.figures.marks import telling_metrics
from rachlab.report.table import Number, Table
from rachlab.reproduce.catalogue import EXHIBITS, choose
from rachlab.reproduce.machinery.verdicts import UNDEFINED, judge, lead_claim, number_claim, target
from rachlab.sweep.statistics import Estimate, Sample, mean, ratio
from rachlab.sweep.study import in_words, load_study

MARKUP = "=1+1<script>alert(1)</script>$x_&"


@given(st.integers(2, 30), st.integers(0, 99))
def test_a_paired_interval_is_students(count, seed):
    first, second = np.random.default_rng(seed).normal(size=(2, count))
    ours = mean(Sample.of(first) - Sample.of(second))
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert (ours.low, ours.high) == pytest.approx(tuple(expected))


def test_the_interval_of_a_ratio_covers_the_truth_19_times_in_20():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(2000):
        common, top, bottom = rng.normal(size=(3, 5))
        estimate = ratio(Sample.of(12 + common + top / 3), Sample.of(24 + 3 * common + bottom))
        covered += estimate.low < 0.5 < estimate.high
    assert covered / 2000 == pytest.approx(0.95, abs=0.015)


def test_settings_head_axes_in_words():
    keys = ["users.count", "trxps.0.power_dbm", "access.backoff_ms", "scenario"]
    assert [*map(in_words, keys)] == [
        "Users",
        "TRxP 0 power, dBm",
        "Access backoff, ms",
        "Scenario",
    ]


def test_text_in_a_table_stays_text(tmp_path):
    Table("t", "Title", ["Name", "Gain"], [[MARKUP, Number(Estimate(-1.5, 0.25), 2)]]).save(
        tmp_path
    )
    _, row = csv.reader((tmp_path / "t.csv").read_text().splitlines())
    assert row == [f"'{MARKUP}", "-1.5", "0.25"]
    assert r"\$x\_\& & -1.50 $\pm$ 0.25 \\" in (tmp_path / "t.tex").read_text()


def test_the_page_needs_no_other_file_and_shows_names_as_text(cli, tmp_path):
    names = f'trxps.0.name="{MARKUP}","plain"'
    grid = ["--vary", names, "--agents", "rsrp,random", "--seeds", 2, "--eval-episodes", 1]
    cli("sweep", *grid, "--no-figures", "--out", "sweep")
    (tmp_path / "sweep").rename(tmp_path / "moved")
    cli("report", "moved", "--out", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    sources = re.findall(r'(?:src|href)="([^"]{0,10})', page)
    assert "data:image" in sources
    assert all(source.startswith(("data:", "#")) for source in sources)
    assert "exists" in cli("report", "moved", "--out", "page.html", status=2)


def number(value, margin):
    return Number(Estimate(value, margin), 1)


@pytest.mark.parametrize(
    ("claim", "verdict", "why"),
    [
        (number_claim("", 100, number(103, 1.9)), "reproduced", ""),
        (number_claim("", 100, number(100, 9)), "inconclusive", ""),
        (number_claim("", 100, number(94, 2)), "inconclusive", ""),
        (number_claim("", 100, number(94, 0.5)), "not reproduced", "ours is 6% lower"),
        (lead_claim("", number(0.5, 0.1)), "reproduced", ""),
        (lead_claim("", number(5.1, 52.9)).because("a cause"), "inconclusive", ""),
        (lead_claim("", number(0, 0.5)), "not reproduced", "any lead is tiny"),
        (lead_claim("", number(-2, 1)).because("so"), "not reproduced", "the opposite holds; so"),
        (target("", number(73, 2), least=70), "met", ""),
        (target("", number(71, 2), least=70), "inconclusive", ""),
        (target("", number(69, np.nan), least=70), "missed", ""),
        (target("", number(np.nan, 0), most=1), "missed", UNDEFINED),
    ],
)
def test_verdicts_follow_their_stated_rules(claim, verdict, why):
    assert (claim.verdict, claim.why) == (verdict, why)


@given(st.floats(-20, 20), st.floats(0, 10), st.floats(0, 10))
def test_a_wider_interval_never_decides_more(value, margin, more):
    narrow, wide = (judge(Estimate(value, x), -5, 5) for x in (margin, margin + more))
    assert wide in (narrow, "inconclusive")


def test_a_papers_exhibit_runs_only_its_own_recipe_and_rivals():
    agents = {case.agent for x in choose(["trxp", "erach"]) for case in x.cases.values()}
    assert not agents & {"dqn", "erach", "erach-coop", "erach-frame"}


def test_in_an_exhibit_of_the_erach_paper_an_agents_own_name_means_its_defaults():
    for exhibit in choose(["erach"]):
        assert all(case.name or not case.settings for case in exhibit.cases.values())


def test_every_figure_and_table_of_both_papers_has_an_exhibit_that_can_be_planned():
    assert {x.name for x in choose(["trxp", "erach"])} == {
        *(f"trxp-fig{number}" for number in ("5a", "5b", 6, 7, 8, 9)),
        *(f"erach-fig{number}" for number in range(4, 13)),
        *(f"erach-table{number}" for number in range(2, 6)),
    }
    every = [case for x in EXHIBITS.values() for case in x.cases.values()]
    assert all(case.seeds >= 3 for case in every)
    # Of cases that differ only in their values, such as the number of a test draw, one is planned.
    kinds = {(case.scenario, case.agent, *case.settings): case for case in every}
    assert all(len(case.plans(quick=False)) == case.seeds for case in kinds.values())


def test_a_quick_reproduction_is_drawn_from_runs_and_marked(cli, tmp_path):
    chosen = "trxp-fig9,erach-fig9,beyond-leo-preambles"
    output = cli("reproduce", "--quick", "--only", chosen, "--workers", 1, "--out", "quick")
    assert "Do not quote" in output
    readme = (tmp_path / "quick/README.md").read_text()
    assert "too short to judge" in readme
    assert "larger action space" in readme
    assert "| reproduced" not in readme
    pictures = re.findall(r'src="(.*?)"', readme)
    assert len(pictures) == 4
    assert all((tmp_path / "quick" / name).with_suffix(".pdf").exists() for name in pictures)
    assert "holds a quick" in cli("reproduce", "--only", chosen, "--out", "quick", status=2)


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    vary = {"users.count": [200, 400, 900], "access.preambles": [32, 64]}
    folder, agents = tmp_path_factory.mktemp("sweep"), ["rsrp", "random", "least-backlog"]
    rachlab.run_sweep("dense", agents, vary=vary, seeds=1, eval_episodes=2, out=folder, workers=1)
    return folder


def test_a_report_shows_what_was_chosen_and_keeps_every_result(swept, cli):
    before = (swept / "results.csv").read_text()
    chosen = ["--metrics", "mean_delay_ms,mean_energy_mj", "--agents", "random=Coin & dice,rsrp"]
    cli("report", swept, *chosen, "--log", "x,y", "--lines", "access.preambles")
    header, *rows = (
        (swept / "tables/agents.tex").read_text().partition("\\toprule\n")[2].split("\\\\")
    )
    assert header.split(" & ")[3:] == [r"Coin \& dice", "rsrp", "least-backlog (oracle) "]
    assert len(rows[:-1]) == 12
    assert r"\textbf" in rows[5].split(" & ")[3]  # the oracle is quicker still
    assert not any("textbf" in row for row in rows[6:])
    assert r"\label{tab:agents}" in (swept / "tables/agents.tex").read_text()
    assert (swept / "results.csv").read_text() == before
    captions = re.findall("<figcaption>(.*?)<", (swept / "report.html").read_text())
    assert [x[:12] for x in captions] == ["Results agai", "At users.cou", "At users.cou"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metrics": "mean_dely_ms"}, "no metric 'mean_dely_ms'; did you mean 'mean_delay_ms'"),
        ({"agents": ["dqn"]}, "no agent 'dqn'"),
        ({"log": "z"}, "no axis 'z'"),
        ({"along": "users.count", "lines": "users.count"}, "another varied key must give x"),
    ],
)
def test_what_a_report_cannot_show_is_refused(swept, options, cause):
    with pytest.raises(rachlab.InputError, match=cause):
        rachlab.make_report(swept, **options)


def test_a_metric_that_is_alike_for_all_gets_words_in_place_of_a_panel(swept):
    groups = load_study(swept).by_point()[-1]
    metrics, words = telling_metrics(groups)
    assert "success_probability" not in [metric.key for metric in metrics]
    assert re.fullmatch(r" Success is about [01]\.\d+ for all\.", words)
