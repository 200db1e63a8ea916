"""`analyze`, the file that it writes, and the demo that ends with it."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ns3sched
from ns3sched.analysis.timeline import timeline_data
from ns3sched.bridge.native import find_simulator
from ns3sched.cli import main
from ns3sched.scenario import bundled_scenarios
from ns3sched.traces.folder import open_trace
from ns3sched.traces.names import shared_names
from playing import steady_user

MARKUP = '</script><b id="hit">x</b>&amp;%{x}$1$'


def page_data(report):
    return json.loads(re.search(r'id="data">(.*?)</script>', report.read_text())[1])


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A trace whose scenario and one policy have markup in their names, and what `run` said of it."""
    folder = tmp_path_factory.mktemp("report")
    scenario = folder / "<img id=hit src=x>.toml"
    scenario.write_text(bundled_scenarios()["downlink-busy"].read_text())
    policies = {MARKUP: "last-chance", "edf": "edf", "fifo": "fifo"}
    table = ns3sched.evaluate(
        scenario, policies, episodes=4, overrides={"packets": 300}, trace=folder / "[t]*"
    )
    return folder / "[t]*", table.to_dicts()


@pytest.fixture
def trace(recorded, tmp_path):
    return shutil.copytree(recorded[0], tmp_path / recorded[0].name)


def test_analyze_gives_what_run_gave_and_more(recorded, trace, capsys):
    assert main(["analyze", str(trace), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    for result, from_run in zip(summary["results"], recorded[1], strict=True):
        assert all(result[key] == from_run[key] for key in from_run if key != "classes")
        assert result["classes"][0]["missed"] == from_run["classes"][0]["missed"]
        assert sum(link["offered"] for link in result["links"]) == 1200
    assert summary["report"] == str(trace / "report.html")


def test_analyzing_again_overwrites_nothing(trace, capsys):
    assert main(["analyze", str(trace)]) == main(["analyze", str(trace)]) == 0
    assert MARKUP in capsys.readouterr().out
    assert [path.name for path in trace.glob("*.html")] == ["report.html"]
    first = (trace / "report.html").read_bytes()
    assert main(["analyze", str(trace), "--episode", "1", "--first-packet", "250"]) == 0
    assert "Packets 250 to 299 of episode 1" in (trace / "report-2.html").read_text()
    assert main(["analyze", str(trace), "--out", str(trace / "report.html")]) == 2
    assert (trace / "report.html").read_bytes() == first


def test_mistakes_exit_2(trace, tmp_path, capsys):
    assert main(["analyze", str(tmp_path)]) == 2
    assert "not a trace folder" in capsys.readouterr().err
    assert main(["analyze", str(trace), "--episode", "4"]) == 2
    assert "0 to 3" in capsys.readouterr().err
    table = trace / "packets.parquet"
    table.write_bytes(bytes(table.stat().st_size))
    assert main(["analyze", str(trace)]) == 2
    assert "damaged" in capsys.readouterr().err


def test_a_report_of_many_links_stays_under_10_mb(tmp_path):
    overrides = {"users.0.count": 200, "load": 0.02, "packets": 8000}
    policies = ["edf", "fifo", "spt", "random"]
    ns3sched.evaluate("downlink-busy", policies, episodes=1, overrides=overrides, trace=tmp_path)
    assert main(["analyze", str(tmp_path)]) == 0
    assert (tmp_path / "report.html").stat().st_size < 10**7


def test_a_report_names_no_absolute_path_and_its_commands_work(tmp_path, monkeypatch):
    home = tmp_path / "private"
    agent = shutil.copytree(Path(__file__).with_name("stored") / "1/downlink-cppo", home / "agent")
    scenario = shutil.copy(bundled_scenarios()["downlink-busy"], home)
    (home / "sim").symlink_to(find_simulator())
    for name, action in (("a", "0"), ("b", "1")):
        (home / name).mkdir()
        (home / name / "-my rule.py").write_text(
            f"def act(_, masks):\n    return masks[:, {action}] * {action}\n"
        )
    policies = [agent, f"{home}/a/-my rule.py:act", f"{home}/b/-my rule.py:act"]
    options = {"episodes": 1, "overrides": {"packets": 8}, "simulator": home / "sim", "pcap": True}
    ns3sched.evaluate(scenario, policies, trace=home / "trace", **options)
    manifest = json.loads((home / "trace/trace.json").read_text())
    for key in ("policies", "captures"):
        manifest[key] = list(manifest[key].values())  # Their keys are the names that the user gave.
    assert "private" not in json.dumps(manifest)

    monkeypatch.chdir(home.rename(tmp_path / "moved") / "trace")
    assert main(["analyze", "."]) == 0
    page = Path("report.html").read_text()
    assert tmp_path.name not in page and "private/" not in page
    data = page_data(Path("report.html"))
    assert [each["policy"] for each in data["results"]] == ["agent", "a/-my rule.py:act", "b/-my rule.py:act"]
    monkeypatch.chdir(tmp_path)
    for policy in data["timeline"]["policies"]:
        assert (
            main(["whatif", "moved/trace", *shlex.split(policy["whatif"]), "--episode=0", "--packet=3"]) == 0
        )


def test_the_way_to_the_trace_never_spells_out_a_home(trace, tmp_path, monkeypatch):
    home = tmp_path / "private"
    monkeypatch.setenv("HOME", str(home))
    inside = shutil.copytree(trace, home / "runs/trace")
    for out, way in ((home / "shown/report.html", "../runs/trace"), (tmp_path / "report.html", None)):
        assert main(["analyze", str(inside), "--out", str(out)]) == 0
        assert page_data(out)["timeline"]["folder"] == way
        assert "private/" not in out.read_text()


def test_the_terminal_shows_causes_by_class_when_there_are_several(trace, tmp_path, capsys):
    assert main(["analyze", str(trace)]) == 0
    assert "by class" not in capsys.readouterr().out
    ns3sched.evaluate(
        "downlink-mixed", "edf", episodes=1, overrides={"packets": 200}, trace=tmp_path / "mixed"
    )
    assert main(["analyze", str(tmp_path / "mixed")]) == 0
    table = capsys.readouterr().out.partition("by class")[2]
    missed = pl.read_parquet(tmp_path / "mixed/packets.parquet").filter(pl.col("outcome") != "on_time")
    assert re.search(rf"\ncontrol +edf +{(missed['class'] == 'control').sum()} ", table)


def test_the_transmitter_is_also_busy_with_packets_from_outside_the_timeline(tmp_path):
    # Ten packets come at once and take 1 ms each, so the timeline's two wait for eight others.
    scenario = {"model": "downlink", "packets": 10, "users": [steady_user(50, 1000, 20, count=10)]}
    ns3sched.evaluate(scenario, "fifo", episodes=1, trace=tmp_path)
    (policy,) = timeline_data(open_trace(tmp_path), 0, 8)["policies"]
    assert policy["outside"]["packet"] == list(range(8))
    assert np.diff(policy["outside"]["start"] + policy["start"]).tolist() == [1] * 9


@pytest.mark.parametrize(
    "expected",
    [
        {"edf": "edf", "runs/a": "runs/a", "/home/me/b/": "b", "/home/me/c#2": "c#2"},
        {"/home/me/1/a": "1/a", "/home/me/2/a": "2/a", "/home/me/b": "b"},
        {"/home/me/a": "a", "/home/me/a/": "a'", "a": "a''"},
        {"X[Folder=/home/me/a|B=1]": "X[Folder=a|B=1]", "/home/a[network=/home/n.py:N]": "a[network=n.py:N]"},
    ],
)
def test_shared_names_stay_apart(expected):
    assert shared_names(expected) == expected


def test_the_timeline_of_a_nearly_idle_link_is_small_and_true(tmp_path):
    # Packets come a million slots apart. `fifo` sends some for 1,500 slots, which `edf`'s table skips.
    overrides = {"load": 1e-6, "packets": 20, "users.0.bad_mbps": 0.008, "users.0.size_bytes": 1500}
    ns3sched.evaluate("downlink-busy", ["edf", "fifo"], overrides=overrides, episodes=1, trace=tmp_path)
    channel = pl.read_parquet(tmp_path / "channel.parquet").filter(policy="fifo").sort("slot")
    assert 5_000 < len(channel) < 30_000
    timeline = timeline_data(open_trace(tmp_path), 0, 0)
    ends = np.max([policy["end"] for policy in timeline["policies"]], axis=0).astype(int)
    lives = zip(timeline["arrival"], timeline["policies"][1]["end"], strict=True)
    busy = pl.DataFrame({"slot": [slot for start, end in lives for slot in range(int(start), int(end))]})
    for link, drawn in enumerate(timeline["strip"]["links"]):
        rows = pl.DataFrame({"slot": drawn["from"], "drawn": drawn["value"]}).cast({"slot": int})
        both = busy.join_asof(rows, on="slot").join_asof(channel.filter(link=link), on="slot")
        assert (both["drawn"] * 1e6).to_list() == both["rate_bps"].to_list()
        assert pl.DataFrame({"slot": ends[:-1] + 2}).join_asof(rows, on="slot")["drawn"].is_null().all()


def test_the_demo_ends_with_a_report_and_overwrites_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    earlier = Path("results/demo")
    earlier.mkdir(parents=True)
    (earlier / "kept").touch()
    assert main(["demo", "--out", str(earlier)]) == 2
    assert main(["demo", "--steps", "1", "--episodes", "2"]) == 0
    printed = capsys.readouterr().out
    assert all(f"\n{name} " in printed for name in ("cppo", "edf", "good-only", "last-chance", "random"))
    assert printed.endswith("results/demo-2/trace/report.html\n")
    assert Path("results/demo-2/trace/report.html").is_file()
    assert [path.name for path in earlier.iterdir()] == ["kept"]
