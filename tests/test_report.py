"""`analyze`, its report in a real browser, and the demo that ends with it."""

import json
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import ns3sched
from ns3sched.cli import main
from ns3sched.scenario import bundled_scenarios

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
