import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import polars as pl
import pytest

import ns3sched
from ns3sched.cli import main
from ns3sched.errors import UserError
from ns3sched.experiments.policies import resolve_policy
from playing import open_worlds, steady_user, trace

SMALL = {"episodes": 7, "overrides": {"packets": 100}}
RUN = ["run", "downlink-busy", "--set", "packets=100", "--episodes", "7"]
COUNTS = ["offered", "on_time", "late", "expired", "overflow"]


def first_feasible(observations, masks):
    """EDF: the packets are in order of deadline, and the mask allows the feasible ones."""
    return np.where(masks[:, 1:].any(axis=1), masks[:, 1:].argmax(axis=1) + 1, 0)


def episodes_of(policy, scenario="downlink-busy", **options):
    return ns3sched.evaluate(scenario, policy, per_episode=True, **SMALL | options).drop("policy")


def run_json(capsys, *arguments):
    assert main([*RUN, "--json", *map(str, arguments)]) == 0
    return json.loads(capsys.readouterr().out)["results"]


def test_every_baseline_plays_by_default_and_python_gives_what_run_gives(capsys):
    results = run_json(capsys)
    names = {"fifo", "edf", "spt", "channel-edf", "good-only", "last-chance", "random"}
    names |= {"round-robin", "priority", "pf", "m-lwdf", "exp-pf"}
    assert {result["policy"] for result in results} == names
    assert ns3sched.evaluate("downlink-busy", **SMALL).to_dicts() == results
    least = min(result["miss_rate"] for result in results)
    for result in results:
        assert result["offered"] == 700 == sum(result[outcome] for outcome in COUNTS[1:])
        assert result["miss_rate"] == pytest.approx(1 - result["on_time"] / 700)
        assert result["miss_rate_ci95"][0] < result["miss_rate"] < result["miss_rate_ci95"][1]
        assert result["difference_from_best"] == pytest.approx(result["miss_rate"] - least)
    assert [result["miss_rate"] for result in results if result["best"]] == [least]


@pytest.mark.parametrize("options", [{}, {"worlds": 1}, {"worlds": 3, "processes": 2}, {"worlds": 256}])
def test_results_depend_on_neither_worlds_nor_where_the_policy_runs(options):
    played = episodes_of(["edf", first_feasible, "random"], **options)
    edf, random = episodes_of("edf", processes=1), episodes_of("random", processes=1)
    assert played.equals(pl.concat([edf, edf, random]))


def test_seeds_and_pools_give_other_episodes_and_more_episodes_extend_fewer():
    usual = episodes_of("edf")
    assert not usual.equals(episodes_of("edf", seed=1))
    assert not usual.equals(episodes_of("edf", pool="train"))
    assert usual.equals(episodes_of("edf", pool="test", episodes=9).head(7))


def test_policies_keep_their_order_and_get_distinct_names():
    table = ns3sched.evaluate("downlink-busy", ["spt", first_feasible, "spt"], **SMALL)
    assert table["policy"].to_list() == ["spt", "first_feasible", "spt#2"]
    assert ns3sched.evaluate("downlink-busy", {"mine": "spt"}, **SMALL)["policy"].to_list() == ["mine"]


def test_a_policy_file_may_print_import_a_neighbour_and_ask_for_the_layout(tmp_path, capsys):
    (tmp_path / "neighbour_of_policy.py").write_text("FIELD = 'feasible'\n")
    (tmp_path / "mine.py").write_text(
        "from neighbour_of_policy import FIELD\n"
        "print('loading')\n"
        "def pick(observations, masks, layout):\n"
        "    feasible = layout.field(observations, FIELD) > 0\n"
        "    return (feasible.argmax(axis=1) + 1) * feasible.any(axis=1)\n",
        encoding="utf-8-sig",
        newline="\r\n",
    )
    mine, edf = run_json(capsys, "--policy", f"{tmp_path}/mine.py:pick", "--policy", "edf")
    assert [mine[count] for count in COUNTS] == [edf[count] for count in COUNTS]


COUNTING = """
class Counting:
    def act(self, observations, masks, memory, layout):
        for kept, time in zip(memory, layout.field(observations, "time_s"), strict=True):
            assert time >= kept.get("time", 0)
            kept.update(time=time, calls=kept.get("calls", 0) + 1)
        return [kept["calls"] % 3 for kept in memory]

    __call__ = act

counting = Counting()
"""


def test_each_episode_has_a_memory_of_its_own_however_the_policy_is_given(tmp_path):
    (tmp_path / "mine.py").write_text(COUNTING)
    exec(COUNTING, defined := {})
    spellings = [defined["counting"], defined["counting"].act]
    spellings += [f"{tmp_path}/mine.py:{name}" for name in ("counting", "counting.act")]
    expected = []
    with gymnasium.make("ns3sched/Downlink-v0", overrides=SMALL["overrides"], pool="test") as env:
        for episode in range(SMALL["episodes"]):
            env.reset(seed=0, options={"episode": episode})
            steps = (env.step(calls % 3) for calls in itertools.count(1))
            expected.append(next(info for _, _, over, _, info in steps if over)["outcomes"]["on_time"])
    assert episodes_of(spellings, worlds=3)["on_time"].to_list() == expected * len(spellings)


def test_the_manuals_proportional_fair_favours_the_user_who_was_served_less():
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text()
    exec(re.search(r"^def proportional_fair.*?return actions", manual, re.S | re.M)[0], defined := {"np": np})
    policy = defined["proportional_fair"]
    assert episodes_of(policy, worlds=1).equals(episodes_of(policy, worlds=4))
    # Both always have a packet, and one link is twice as fast: each gets half of the time.
    users = [steady_user(1, 2000, 1000, mbps) for mbps in (16, 8)]
    with open_worlds({"model": "downlink", "packets": 2000, "users": users}) as worlds:
        packets = trace(worlds, resolve_policy(policy, worlds.layout).act)["packets"]
    fast, slow = np.bincount(packets["link"][packets["outcome"] == 0])
    assert fast / slow == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def pick(o, m):\n    return 1 / 0\n", "mine.py, line 2: ZeroDivisionError"),
        ("def pick(o, m)\n", "line 1"),
        ("import no_such_module\n", "mine.py, line 1: ModuleNotFoundError"),
        ("raise SystemExit(0)\n", "mine.py, line 1: SystemExit"),
        ("def other(o, m): ...\n", "mine.py defines no 'pick'"),
        ("pick = 3\n", "neither a function nor a model"),
        ("def pick(o): ...\n", "mine.py:pick: TypeError"),
        ("def pick(o, m): ...\n", "policy mine.py:pick"),
        ("def pick(o, m):\n    return [99] * len(m)\n", "policy mine.py:pick"),
        ("def pick(o, m):\n    return m\n", "policy mine.py:pick"),
    ],
)
def test_a_faulty_policy_file_is_named_and_leaves_nothing(tmp_path, monkeypatch, capsys, source, expected):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(source)
    assert main([*RUN, "--policy", "edf", "--policy", "mine.py:pick", "--csv", "rows.csv"]) == 2
    assert expected in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--policy", "max-weight"], "last-chance"),
        (["--policy", "ns3::NoSuchScheduler"], "NoSuchScheduler"),
        (["--policy", "missing.PY:pick"], "no file missing.PY"),
        (["--policy", "missing.py"], "name the function"),
        (["--episodes", "0"], "--episodes"),
        (["--seed", str(2**80)], "seed"),
        (["--pcap"], "--trace"),
        (["--set", "packets"], "KEY=VALUE"),
        (["--set", "pakets=3"], "pakets"),
    ],
)
def test_mistakes_exit_2_and_name_the_cause(capsys, arguments, expected):
    assert main([*RUN, *arguments]) == 2
    printed = capsys.readouterr()
    assert expected in printed.err and not printed.out


def test_a_mistake_in_the_last_policy_is_found_before_the_first_plays():
    def never(observations, masks):
        pytest.fail("played")

    with pytest.raises(UserError, match="NoSuchAttribute"):
        ns3sched.evaluate("downlink-busy", [never, "last-chance[NoSuchAttribute=1]"])


@pytest.mark.parametrize("options", [{"episodes": 0}, {"episodes": 2.5}, {"worlds": 0}, {"policies": []}])
def test_evaluate_refuses_nonsense(options):
    with pytest.raises(UserError):
        ns3sched.evaluate("downlink-busy", **options)


def test_the_csv_has_a_row_for_each_policy_and_episode_and_is_never_overwritten(tmp_path, capsys):
    file = tmp_path / "new" / "rows.csv"
    assert main([*RUN, "--policy", "spt", "--policy", "edf", "--csv", str(file)]) == 0
    assert "7 test episodes of 100 packets" in capsys.readouterr().out
    written = file.read_bytes()
    assert pl.read_csv(file).equals(
        ns3sched.evaluate("downlink-busy", ["spt", "edf"], per_episode=True, **SMALL)
    )
    assert main([*RUN, "--csv", str(file), "--trace", str(tmp_path / "trace")]) == 2
    assert "never overwritten" in capsys.readouterr().err
    assert file.read_bytes() == written


def test_a_policys_name_reaches_the_csv_as_text(tmp_path):
    ns3sched.evaluate("downlink-busy", {"=1+1": "edf"}, csv=tmp_path / "rows.csv", **SMALL)
    assert set(pl.read_csv(tmp_path / "rows.csv")["policy"]) == {"'=1+1"}


def test_sb3_models_play_deterministically_and_masked_if_they_can():
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import PPO

    env = ns3sched.make_sb3_env("downlink-busy")
    plain, masked = PPO("MlpPolicy", env, seed=0), MaskablePPO("MlpPolicy", env, seed=0)
    env.close()
    assert episodes_of(plain).equals(episodes_of(lambda o, m: plain.predict(o, deterministic=True)[0]))
    # The mask rules out every packet that would be late.
    assert episodes_of(plain)["late"].sum() > 0 == episodes_of(masked)["late"].sum()
    with pytest.raises(UserError, match="built for observations"):
        episodes_of(plain, "streams-busy")


def test_one_simulator_that_the_user_starts_serves_the_whole_run(tmp_path):
    address, policies = f"ipc://{tmp_path}/run", ["edf", first_feasible, "spt"]
    simulator = subprocess.Popen(
        [sys.executable, "-m", "ns3sched", "sim", "downlink-busy", "--agent", address]
    )
    try:
        assert episodes_of(policies, address=address, timeout=60).equals(episodes_of(policies))
        assert simulator.wait(30) == 0
    finally:
        simulator.kill()
