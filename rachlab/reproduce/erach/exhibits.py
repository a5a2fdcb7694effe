"""What is run for the eRACH paper (Lee et al.), and beyond it."""

from rachlab.reproduce.machinery.exhibit import (
    ABLATION_SEEDS,
    HEADLINE_SEEDS,
    Case,
    Exhibit,
    cases,
)

_EQUATION_19 = ("slot", "position", "rate", "collision", "action")
#: The parts of that state which the paper says matter, in its words.
STATE = {"position": "satellite positions", "collision": "collision"}
RHOS = (0, 1, 2)

#: Ways to read the paper's training, as changes to erach-paper and erach-coop-paper.
READINGS: dict[str, dict[str, object]] = {
    "Algorithm 1": {},
    "Eq. 22": {"agent.trace": 0},
    "discount 0": {"agent.discount": 0},
}
#: The reading that is kindest to eRACH's row of Table II. Every claim is judged under it.
JUDGED = "discount 0"

#: Its delay is close to the edge of the tolerance, and a run takes two seconds.
_ALOHA_SEEDS = 30
#: For Table II's narrow margins, and for the ablations that fewer seeds left inconclusive.
_MORE_SEEDS = 10

_RIVALS = "rach best-probability round-robin"
_TURNS = cases("leo-turns", "erach-frame", name="erach-frame, rho = 4")


def _read_as(reading: str, scheme: str = "erach") -> Case:
    seeds = _MORE_SEEDS if (reading, scheme) == (JUDGED, "erach") else ABLATION_SEEDS
    agent = f"{scheme}-paper"
    return Case("leo", agent, READINGS[reading], seeds, name=f"{agent}, {reading}")


def _variant(name: str, settings: dict[str, object], seeds: int = ABLATION_SEEDS) -> Case:
    return Case("leo", "erach-paper", READINGS[JUDGED] | settings, seeds, name=name)


def _unchanged(name: str) -> Case:
    return _variant(name, {}, _read_as(JUDGED).seeds)


def _without(part: str, seeds: int) -> Case:
    kept = [other for other in _EQUATION_19 if other != part]
    return _variant(f"without {STATE[part]}", {"agent.observation": kept}, seeds)


def _position_error(variance: float, known: str = "expected") -> dict[str, object]:
    return {"constellation.position_error_m": variance**0.5, "constellation.known_position": known}


_SCHEMES = cases("leo", "aloha rach") | {x: _read_as(JUDGED, x) for x in ("erach", "erach-coop")}
_EVERY_READING = {
    f"{reading}/{scheme}": _read_as(reading, scheme)
    for scheme in ("erach", "erach-coop")
    for reading in READINGS
}
_ERRORS = {"0": _unchanged("0 m²")} | {
    f"{variance:g}": _variant(f"{variance:,.0f} m²", _position_error(variance), seeds)
    for variance, seeds in ((1e2, ABLATION_SEEDS), (1e4, _MORE_SEEDS), (1e10, ABLATION_SEEDS))
}
_RHOS = {f"{rho:g}": _variant(f"rho = {rho:g}", {"reward.rho": rho}, _MORE_SEEDS) for rho in RHOS}
_RHOS["1"] = _unchanged("rho = 1")
_RECIPES = (
    "erach-paper and erach-coop-paper have the state, reward, networks and settings of Sections IV "
    "and V-B. The paper states no discount, and trains on the whole return in Algorithm 1 but on a "
    "one-step advantage in Eq. 22. We run both, undiscounted as its objective is, and also a "
    f"discount of 0, at which the two agree. All its claims are judged at {JUDGED}, which we chose "
    "for coming nearest to eRACH's row of this table; Figs. 4 to 12 use that reading."
)
_UNITS = (
    "The paper gives the variance no unit. We read it in m², and judge its divergence at 10,000 "
    "km², which is its limit as read in km²."
)

PAPER = [
    Exhibit(
        "erach-table2",
        "eRACH paper, Table II: the four schemes",
        "The paper gives no link budget, so one constant is fitted to RACH's throughput. "
        f"{_RECIPES} The ratios in its text and abstract come from this table (the abstract's "
        "54.6% is eRACH-Coop's), so they are not counted again. The Coop agents hear other "
        "terminals' results, so they are labelled oracles.",
        cases("leo", "aloha", seeds=_ALOHA_SEEDS)
        | cases("leo", "rach always-send best-probability")
        | _EVERY_READING,
        "erach.schemes:table2",
    ),
    Exhibit(
        "erach-fig4",
        "eRACH paper, Fig. 4: what the state needs",
        "Cumulative reward of a terminal in each training episode, without each of the two parts "
        "of Eq. 19's state that the paper says matter. The paper says that its reward corresponds "
        "to throughput, so its claims about reward are judged on throughput.",
        {
            "full": _unchanged("whole state"),
            "position": _without("position", _MORE_SEEDS),
            "collision": _without("collision", HEADLINE_SEEDS),
        },
        "erach.ablations:fig4",
    ),
    Exhibit(
        "erach-fig5",
        "eRACH paper, Fig. 5: error in the satellites' positions",
        f"Throughput and episodes to converge, against the variance of Eq. 1's error. {_UNITS}",
        _ERRORS,
        "erach.ablations:fig5",
    ),
    Exhibit(
        "erach-table4",
        "eRACH paper, Table IV: the same, in numbers",
        "'Normalized reward' is read as a terminal's cumulative reward in an episode, less that "
        "with no error. Training has converged once its smoothed throughput has covered 90% of "
        "the way from its first to its final level.",
        _ERRORS,
        "erach.ablations:table4",
    ),
    Exhibit(
        "erach-fig6",
        "eRACH paper, Fig. 6: each terminal's convergence",
        "Each terminal's cumulative reward in each training episode, for the first seed, under "
        "each reading.",
        {reading: _read_as(reading) for reading in READINGS},
        "erach.schemes:fig6",
    ),
    Exhibit(
        "erach-fig7",
        "eRACH paper, Fig. 7: throughput during training",
        "Network throughput against training episode. The bands are 95% intervals over the seeds, "
        "where the paper shades the range of five runs.",
        _SCHEMES,
        "erach.schemes:fig7",
    ),
    Exhibit(
        "erach-table3",
        "eRACH paper, Table III: associations and resource use",
        "Top views of four consecutive slots. The paper does not define utilisation, and its "
        "values are not multiples of one resource in four. We take the share of the four "
        "(satellite, preamble) resources that somebody sent on. Four slots are too few to be held "
        "to a number, so only the order of the schemes is judged.",
        {x: _SCHEMES[x] for x in ("rach", "erach")},
        "erach.snapshots:table3",
    ),
    Exhibit(
        "erach-fig8",
        "eRACH paper, Fig. 8: ten consecutive slots",
        "Each terminal's choice and outcome, slot by slot, after training.",
        {x: _SCHEMES[x] for x in ("rach", "erach", "erach-coop")},
        "erach.snapshots:fig8",
    ),
    Exhibit(
        "erach-fig9",
        "eRACH paper, Fig. 9: expected against actual positions",
        "Throughput during training at a variance of 100 m², when terminals know only the periodic "
        "orbit, and when they know the true position.",
        {x: _variant(f"{x} positions", _position_error(100, x)) for x in ("expected", "actual")},
        "erach.ablations:fig9",
    ),
    Exhibit(
        "erach-fig10",
        "eRACH paper, Fig. 10: sparse and dense terminals",
        "The share of slots that each terminal gives to each action after training, with terminals "
        "1,000 m and 10 m apart on average.",
        {
            name: _variant(f"{name}, {spacing:,} m", {"terminals.spacing_m": spacing}, _MORE_SEEDS)
            for name, spacing in (("sparse", 1000), ("dense", 10))
        },
        "erach.ablations:fig10",
    ),
    Exhibit(
        "erach-fig11",
        "eRACH paper, Fig. 11: actions with and without collision aversion",
        "The share of slots that each terminal gives to each action after training.",
        {rho: _RHOS[rho] for rho in ("0", "2")},
        "erach.ablations:fig11",
    ),
    Exhibit(
        "erach-table5",
        "eRACH paper, Table V: collision aversion",
        "The paper gives throughput no unit in its reward, which decides what rho means. A success "
        "is worth 2.5 here, a value that was worked out from this table, so the table is no test.",
        {rho: _RHOS[rho] for rho in ("0", "2")},
        "erach.ablations:table5",
    ),
    Exhibit(
        "erach-fig12",
        "eRACH paper, Fig. 12: across the collision aversion factor",
        "Throughput and collision rate after training, against rho.",
        _RHOS,
        "erach.ablations:fig12",
    ),
]

EXTRA = [
    Exhibit(
        "extra-erach-recipe",
        "Our own recipe for eRACH",
        "erach and erach-coop keep the paper's information, actions, reward and networks. They "
        "have a discount of 0, a learning rate of 0.001 and 8 updates an episode, for 100 and 160 "
        "episodes in place of 1,000. erach also has variety 0.15, and the slot number one-hot, "
        "modulo 200. No claim of the paper's is judged on them.",
        {f"paper/{x}": _SCHEMES[x] for x in ("erach", "erach-coop")}
        | cases("leo", "erach erach-coop"),
        "erach.beyond:recipe",
    )
]

BEYOND = [
    Exhibit(
        "beyond-leo-turns",
        "Learning a frame, with no messages",
        "The paper's scenario and action space, with no messages between terminals and no schedule "
        "handed out. Under erach-frame each terminal learns, from its own reward, what to do in "
        "each slot of a repeating frame. It trains on leo-turns, where rho is 4 and not the "
        "paper's 1; rho enters only the reward. round-robin is a coordinator's schedule.",
        _TURNS | cases("leo", f"erach {_RIVALS}"),
        "erach.beyond:turns",
    ),
    Exhibit(
        "beyond-leo-preambles",
        "Choosing the preamble (larger action space)",
        "On leo-preamble a terminal picks its preamble too, which the paper does not allow.",
        cases("leo-preamble", f"erach-frame {_RIVALS}"),
        "erach.beyond:preambles",
    ),
    Exhibit(
        "beyond-leo-scale",
        "500 terminals",
        "leo-scale has 500 terminals, 4 planes and 54 preambles, in the paper's action space.",
        cases("leo-scale", f"erach-scale {_RIVALS}"),
        "erach.beyond:scale",
    ),
    Exhibit(
        "beyond-leo-scale-preambles",
        "500 terminals that choose their preambles (larger action space)",
        "leo-scale-preamble is leo-scale where a terminal picks its preamble too.",
        cases("leo-scale-preamble", f"erach-scale {_RIVALS}"),
        "erach.beyond:scale",
    ),
    Exhibit(
        "beyond-leo-sky",
        "A Walker constellation",
        "On leo-walker, ten terminals are under a Starlink-like shell. Actions are the highest "
        "satellites in view, masked as they rise and set.",
        cases("leo-walker", f"erach-frame {_RIVALS}"),
        "erach.beyond:sky",
    ),
]

HEADLINE = {
    **cases("leo", f"aloha erach {_RIVALS}"),
    **_TURNS,
    "paper": _read_as(JUDGED),
    "chosen": Case("leo-preamble", "erach-frame", name="erach-frame, own preamble*"),
}
