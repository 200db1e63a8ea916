"""What the report opens with: who won and by how much, the targets, and where the winner does worst."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ns3sched.analysis.cells import main_cause
from ns3sched.experiments.classes import Figures, meets
from ns3sched.experiments.comparison_cells import comparison_cells, is_weighted, percent, percent_decimals

MOST_NAMES = 4


class Verdict(NamedTuple):
    """Plain text. All but the headline are lists of sentences about the best policy."""

    headline: str
    lead: list[str]
    targets: list[str]
    worst: list[str]


def judge(results: Sequence[Figures], link_kind: str) -> Verdict:
    """The verdict on a summary's results."""
    ranked = sorted(results, key=lambda result: result["cost"])
    best, cells = ranked[0], comparison_cells(ranked)
    tied = [each for each in ranked if not each["cost_difference_from_best"]]
    behind = ranked[len(tied) :]
    close = [each for each in behind if each["cost_difference_from_best_ci95"][0] <= 0]
    one_episode = min(each["observations"] for each in results) == 1
    name, own, weighted = best["policy"], cells[0], is_weighted(results)

    lead = [f"{name} missed {own['missed %']}% of the packets (95% interval {own['95% interval']})."]
    if weighted:
        lead.append(f"Policies rank by cost, the weighted misses in 100 packets: {own['cost of 100']} here.")
    if behind:
        second, gap = [each for each in behind if each["cost"] == behind[0]["cost"]], cells[len(tied)]
        lead.append(
            f"It leads {_listed(second)} by {gap['vs best'].lstrip('+')} "
            f"{'in cost' if weighted else 'percentage points'} (paired 95% interval {gap['paired 95%']})."
        )
    if one_episode:
        lead.append("One episode cannot show how episodes vary, so an interval says next to nothing.")

    if len(ranked) == 1:
        headline = f"{name} is the only policy."
    elif len(tied) > 1:
        headline = f"{_listed(tied)} tie for first place."
        lead += [f"These episodes do not separate them from {_listed(close)}."] * bool(close)
    elif close or one_episode:
        headline = f"These episodes do not separate {name} from {_listed(close or behind)}."
    else:
        headline = f"{name} wins{', but misses a target' * bool(_failing(best))}."
    return Verdict(headline, lead, _targets(ranked), _worst(best, link_kind))


def _failing(result: Figures) -> list[Figures]:
    """The classes that miss their targets, from the one that misses most times what it may."""
    failing = [each for each in result["classes"] if each["target_met"] is False]
    return sorted(failing, key=lambda each: -each["miss_rate"] / (1 - each["target"]))


def _targets(ranked: Sequence[Figures]) -> list[str]:
    best, sentences = ranked[0], []
    for failing in _failing(best)[:MOST_NAMES]:
        index = best["classes"].index(failing)
        others = [each for each in ranked if each["classes"][index]["target_met"]]
        meeting = f"It is met by {_listed(others)}." if others else "No policy here meets it."
        sentences.append(f"{best['policy']} misses the target of {failing['name']}. {meeting}")
    if met := [each for each in best["classes"] if each["target_met"]]:
        sentences.append(f"{best['policy']} meets the target of {_listed(met, 'name')}.")
    if unsure := [each for each in met if not meets(each["miss_rate_ci95"][1], each["target"])]:
        sentences.append(f"These episodes are too few to be sure of that for {_listed(unsure, 'name')}.")
    return sentences


def _worst(best: Figures, link_kind: str) -> list[str]:
    """A missed target counts before any miss rate."""
    if not best["miss_rate"]:
        return []
    failing, links = _failing(best), best["links"]
    if len(best["classes"]) == 1:
        link = _highest(links)
        return [f"Worst {link_kind}: {link_kind} {link['link']} {_misses(link)}"]
    worst_class = failing[0] if failing else _highest(best["classes"])
    link = _highest(each for each in links if not failing or each["class"] == worst_class["name"])
    return [
        f"Worst class{' against its target' * bool(failing)}: {worst_class['name']} {_misses(worst_class)}",
        f"Worst {link_kind}{' of that class' * bool(failing)}: "
        f"{link_kind} {link['link']} ({link['class']}) {_misses(link)}",
    ]


def _highest(figures: Iterable[Figures]) -> Figures:
    return max(figures, key=lambda each: each["miss_rate"] or 0)


def _misses(figures: Figures) -> str:
    rate = percent(figures["miss_rate"], percent_decimals([figures["miss_rate"]]))
    return f"missed {rate}%. Main cause: {main_cause(figures)}."


def _listed(figures: Sequence[Figures], key: str = "policy") -> str:
    names = [each[key] for each in figures]
    if len(names) > MOST_NAMES:
        names[MOST_NAMES - 1 :] = [f"{len(names) - MOST_NAMES + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
