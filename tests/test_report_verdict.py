"""The sentences that a report opens with."""

import pytest

import ns3sched
from ns3sched.analysis.summary import summarize
from ns3sched.analysis.verdict import judge
from ns3sched.traces.folder import open_trace
from playing import steady_user


def rivals(**control):
    """In each of four rounds `spt` delivers both video packets, and `edf` only the control packet."""
    video = steady_user(20, 2000, 4.5, name="video", count=2)
    return {
        "model": "downlink",
        "packets": 12,
        "users": [video, steady_user(20, 4000, 4, name="control", **control)],
    }


@pytest.fixture
def play(tmp_path):
    def results_and_verdict(scenario, policies, episodes=1, **overrides):
        ns3sched.evaluate(scenario, policies, episodes=episodes, overrides=overrides, trace=tmp_path)
        results = summarize(open_trace(tmp_path), progress=False).figures["results"]
        return results, judge(results, "user")

    return results_and_verdict


def test_a_win_gives_the_lead_over_the_runner_up(play):
    (_, best, second), verdict = play("downlink-mixed", ["fifo", "last-chance", "edf"], 8)
    lead = 100 * (second["miss_rate"] - best["miss_rate"])
    low, high = (100 * limit for limit in second["difference_from_best_ci95"])
    assert verdict.headline == "last-chance wins."
    assert verdict.lead[1:] == [
        f"It leads edf by {lead:.2f} percentage points (paired 95% interval {low:+.2f} to {high:+.2f})."
    ]


def test_an_exact_tie_is_no_win(play):
    _, verdict = play(rivals(), {"edf": "edf", "a": "spt", "b": "spt"})
    assert verdict.headline == "a and b tie for first place."
    assert verdict.lead[1].startswith("It leads edf by 33.33 percentage points")


def test_a_lead_within_the_interval_is_no_win(play):
    _, verdict = play("downlink-busy", ["good-only", "last-chance"], 3, packets=300)
    assert verdict.headline.startswith("These episodes do not separate ")


def test_the_worst_class_and_user_have_their_main_cause(play):
    _, verdict = play(rivals(), ["spt"])
    assert verdict.headline == "spt is the only policy."
    assert verdict.targets == []
    assert verdict.worst == [
        "Worst class: control missed 100.00%. Main cause: served others (4 of 4).",
        "Worst user: user 2 (control) missed 100.00%. Main cause: served others (4 of 4).",
    ]


def test_a_target_that_the_winner_misses_names_who_meets_it(play):
    _, verdict = play(rivals(target=0.9), ["edf", "spt"])
    assert verdict.targets == ["spt misses the target of control. It is met by edf."]


def test_weights_choose_the_winner(play):
    _, verdict = play(rivals(weight=5, target=0.9), ["spt", "edf"])
    assert verdict.lead[0].startswith("edf missed 66.67%")
    assert verdict.lead[2].startswith("It leads spt by 100.00 in cost")
    assert verdict.targets == [
        "edf meets the target of control.",
        "These episodes are too few to be sure of that for control.",
    ]


def test_a_missed_target_is_worse_than_a_higher_miss_rate(play):
    (best, _), verdict = play("downlink-mixed", ["edf", "fifo"], 8, **{"users.0.target": 0.999})
    voice, _, control = best["classes"]
    assert voice["miss_rate"] < control["miss_rate"]
    assert verdict.headline == "edf wins, but misses a target."
    assert verdict.targets == ["edf misses the target of voice. No policy here meets it."]
    assert verdict.worst[0].startswith("Worst class against its target: voice missed")
    assert "(voice)" in verdict.worst[1]
