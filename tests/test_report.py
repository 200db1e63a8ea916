"""`analyze`, its report in a real browser, and the demo that ends with it."""

import json
import re
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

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

MARKUP = '</script><b id="hit">x</b>&amp;%{x}$1$'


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
        assert {key: result[key] for key in from_run} == from_run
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
    ns3sched.evaluate("downlink-busy", episodes=1, overrides=overrides, trace=tmp_path)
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
    data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    assert [each["policy"] for each in data["results"]] == ["agent", "a/-my rule.py:act", "b/-my rule.py:act"]
    for policy in data["timeline"]["policies"]:
        assert main([*shlex.split(policy["whatif"])[1:], "--packet", "3"]) == 0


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


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser):
    """Opens a trace's report offline; any error or request for another file fails the test."""
    context, problems = browser.new_context(offline=True), []

    def open_page(folder):
        assert main(["analyze", str(folder)]) == 0
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
        page.goto((folder / "report.html").as_uri())
        page.wait_for_selector("#timeline .trace")
        return page

    yield open_page
    context.close()
    assert not problems


def test_the_report_in_a_browser(trace, open_report, monkeypatch):
    page = open_report(trace)
    assert page.locator("#hit").count() == 0
    assert "<img id=hit src=x>" in page.inner_text("h1")
    assert page.locator("td").first.inner_text() == MARKUP

    for figure in ("comparison", "causes", "delay", "timeline", "links"):
        with page.expect_download() as download:
            page.click(f"[data-svg={figure}]")
        assert MARKUP[-35:] in "".join(ElementTree.parse(download.value.path()).getroot().itertext())

    def span():
        low, high = page.evaluate("document.getElementById('timeline').layout.xaxis.range")
        return high - low

    wide = span()
    page.locator("#timeline").scroll_into_view_if_needed()
    area = page.locator("#timeline .nsewdrag").bounding_box()
    page.mouse.move(area["x"] + area["width"] * 0.25, area["y"] + 50)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] * 0.75, area["y"] + 50, steps=3)
    page.mouse.up()
    assert span() == pytest.approx(wide / 2, rel=0.05)
    page.click("#timeline-all")
    assert span() > 4 * wide

    page.click("#timeline-miss")
    page.locator("#timeline").scroll_into_view_if_needed()
    mark = page.locator("#timeline .scatterlayer .trace").nth(-2).locator(".point").first.bounding_box()
    page.mouse.move(mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2)
    assert "deadline" in page.text_content("#timeline .hovertext")
    page.mouse.down()
    page.mouse.up()
    page.wait_for_selector("#whatif:not(:empty)")
    monkeypatch.chdir(trace)
    assert main(shlex.split(page.inner_text("#whatif"))[1:]) == 0

    page.evaluate("window.print = () => {}")
    page.click("[data-pdf=delay]")
    page.wait_for_selector("#print-sheet img", state="attached")
    pdf = page.pdf(prefer_css_page_size=True)
    assert b"/Count 1" in pdf and b"/Font" in pdf and b"/Subtype /Image" not in pdf


def test_a_streams_report_of_one_packet_and_no_miss_in_a_browser(tmp_path, open_report):
    overrides = {"packets": 1, "size_bytes": 10}
    ns3sched.evaluate("streams-paper", "channel-edf", episodes=1, overrides=overrides, trace=tmp_path)
    page = open_report(tmp_path)
    page.click("#timeline-miss")
    page.select_option("#delay-link", label="stream 1")
    assert page.locator(".plot .main-svg:first-child").count() == 5
    assert "NaN" not in page.inner_text("main")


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
