"""The report in a real browser, worked with the mouse."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

import ns3sched
from ns3sched.analysis.report import analyze
from ns3sched.cli import main
from ns3sched.scenario import bundled_scenarios

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

POLICY = """</script><b id="hit">'&amp;%{x}$(x)"""
CLASS = '<b>$(x)"'
# The test answers for this address itself.
SERVED = "http://report.invalid/shown/report.html"
WINDOW = {"width": 1280, "height": 720}

# Scrolls to the line that Plotly drew from a packet's arrival, and gives its row's pixels at some times.
PLACE_OF_PACKET = """([panel, arrival, times]) => {
  const plot = document.getElementById("timeline");
  const { xaxis, yaxis } = plot._fullLayout;
  const { x, y } = plot.data.find((trace) => trace.name === "waiting");
  const row = y.find((row, i) => i % 3 === 0 && x[i] === arrival && row > plot.layout.annotations[panel].y);
  const down = () => plot.getBoundingClientRect().top + yaxis._offset + yaxis.l2p(row);
  window.scrollBy(0, down() - 300);
  return times.map((time) => [plot.getBoundingClientRect().left + xaxis._offset + xaxis.l2p(time), down()]);
}"""


@pytest.fixture(scope="module")
def tab():
    """One for all tests, since it compiles Plotly only once. Each test loads its report anew."""
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser.new_page(offline=True, viewport=WINDOW, permissions=["clipboard-read"])


def report_of(folder, scenario, policies, overrides):
    ns3sched.evaluate(scenario, policies, episodes=1, overrides=overrides, trace=folder)
    return Path(analyze(folder, progress=False)["report"])


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Three classes. The scenario, the folder, a class and the best policy have names that could be code."""
    folder = tmp_path_factory.mktemp("mixed")
    scenario = shutil.copy(bundled_scenarios()["downlink-mixed"], folder / "<img id=hit src=x>.toml")
    overrides = {"packets": 300, "users.2.name": CLASS, "users.2.target": 0.999}
    policies = {POLICY: "last-chance", "fifo": "fifo", "random": "random"}
    return report_of(folder / "it's $(x) 50% #é?", scenario, policies, overrides)


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Forty users under every baseline."""
    overrides = {"packets": 400, "users.0.count": 40, "load": 0.15}
    return report_of(tmp_path_factory.mktemp("crowd"), "downlink-busy", None, overrides)


@pytest.fixture
def open_report(tab):
    """Opens a report offline. Any error, or request for another file, fails the test."""
    problems = []
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: message.type == "error" and problems.append(message.text),
        "request": lambda sent: (
            re.match("http", sent.url) and sent.url != SERVED and problems.append(sent.url)
        ),
    }

    def open_page(report, served=False):
        if served:
            tab.route(SERVED, lambda route: route.fulfill(path=report), times=1)
        tab.goto(SERVED if served else report.as_uri())
        tab.wait_for_selector("#timeline .trace")
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not problems


def packets_of(report, policy):
    """With times in milliseconds."""
    packets = pl.read_parquet(report.with_name("packets.parquet")).filter(policy=policy).sort("packet")
    return packets.with_columns(
        (pl.col("^.*_ns$") / 1e6).round(6).name.map(lambda name: name.removesuffix("_ns"))
    )


def plotted(page, figure, path):
    return page.evaluate(f"document.getElementById('{figure}').{path}")


def chosen(page):
    """The policy and packet of the command on show."""
    words = shlex.split(page.text_content("#whatif"))
    return (words[3].removeprefix("--policy="), int(words[-1])) if words else None


def saved_texts(page, figure):
    with page.expect_download() as download:
        page.click(f"[data-svg={figure}]")
    texts = ElementTree.parse(download.value.path()).getroot().iterfind(".//{*}text")
    return ["".join(text.itertext()) for text in texts]


def click_along(page, panel, packet, points):
    """Clicks from a packet's arrival to its end, and yields what each click chose."""
    times = [
        packet["arrival"] + (packet["end"] - packet["arrival"]) * i / (points - 1) for i in range(points)
    ]
    for x, y in page.evaluate(PLACE_OF_PACKET, [panel, packet["arrival"], times]):
        # Otherwise a click that did nothing would pass on the last one's command.
        page.evaluate("document.getElementById('whatif').textContent = ''")
        page.mouse.click(x, y)
        yield chosen(page)


def in_view(page, packets):
    first, last = plotted(page, "timeline", "layout.xaxis.range")
    return packets.filter(pl.col("arrival") > first, pl.col("end") < last)


def test_it_opens_with_the_verdict_and_names_stay_text(mixed, open_report):
    page = open_report(mixed)
    verdict = page.locator("#verdict")
    expect(verdict).to_be_in_viewport(ratio=1)
    expect(verdict).to_contain_text(f"{POLICY} misses the target of {CLASS}.")
    expect(verdict.locator("td:first-child")).to_have_text(["voice", "video", CLASS])
    expect(verdict.locator(".failing td:first-child")).to_have_text([CLASS])
    expect(page.locator("h1")).to_have_text("<img id=hit src=x>.toml")
    assert page.locator("#hit").count() == 0
    for menu in ("causes-link", "delay-link", "timeline-links"):
        assert {f"class {CLASS}", f"user 6 ({CLASS})"} < set(
            page.locator(f"#{menu} option").all_text_contents()
        )
    for figure in ("comparison", "classes", "causes", "delay", "timeline", "links"):
        texts = saved_texts(page, figure)
        assert POLICY in texts
        assert any(CLASS in text for text in texts) == (figure in ("classes", "timeline", "links"))


def test_every_point_of_a_packets_line_and_bar_chooses_it(mixed, open_report):
    page = open_report(mixed)
    page.select_option("#timeline-lower", label="fifo")
    packets = in_view(page, packets_of(mixed, "fifo")).sort(pl.col("arrival") - pl.col("end"))
    for outcome in ("expired", "late", "on_time"):
        packet = packets.filter(outcome=outcome).row(0, named=True)
        assert list(click_along(page, 1, packet, 6)) == [("fifo", packet["packet"])] * 6
        expect(page.locator("#tooltip")).to_contain_text(f"user {packet['link']} ({packet['class']})")
        expect(page.locator("#whatif")).to_be_in_viewport(ratio=1)
        marks = plotted(page, "timeline", "data.find((trace) => trace.line?.color === '#ffd633').x")
        assert marks[-3] == pytest.approx(packet["arrival"], abs=1)

    page.select_option("#timeline-lower", label="random")
    assert chosen(page) == ("random", packet["packet"])
    title = page.locator("#timeline .annotation").first
    title.scroll_into_view_if_needed()
    box = title.bounding_box()
    page.mouse.click(box["x"] + 400, box["y"])
    assert chosen(page) is None


def test_the_copied_command_runs_in_any_folder(mixed, open_report, tmp_path, monkeypatch, capsys):
    elsewhere = Path(analyze(mixed.parent, out=tmp_path / "a b/report.html", progress=False)["report"])
    monkeypatch.chdir(tmp_path)
    for report in (mixed, elsewhere):
        page = open_report(report)
        page.click("#timeline-next")
        page.click("#whatif-copy")
        script = "ns3sched() { printf '%s\\n' \"$@\"; }; " + page.evaluate("navigator.clipboard.readText()")
        words = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout
        assert main([*words.splitlines(), "--replays=1", "--json"]) == 0
        found = json.loads(capsys.readouterr().out)
        assert (found["policy"], found["packet"]["packet"]) == chosen(page)
        assert found["policy"] == POLICY and found["packet"]["outcome"] != "on_time"


def test_a_served_report_names_the_folder(mixed, open_report):
    page = open_report(mixed, served=True)
    page.click("#timeline-next")
    assert shlex.split(page.text_content("#whatif"))[2] == f"./{mixed.parent.name}"
    expect(page.locator("#choice")).to_contain_text(
        f"the folder that holds the trace folder {mixed.parent.name}"
    )


def test_dragging_zooms_and_chooses_nothing(mixed, open_report):
    page = open_report(mixed)

    def span():
        first, last = plotted(page, "timeline", "layout.xaxis.range")
        return last - first

    wide = span()
    page.click("[href='#episode']")
    area = page.locator("#timeline .nsewdrag").bounding_box()
    page.mouse.move(area["x"] + area["width"] * 0.25, area["y"] + 50)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] * 0.75, area["y"] + 50, steps=3)
    page.mouse.up()
    assert span() == pytest.approx(wide / 2, rel=0.05)
    assert chosen(page) is None
    page.click("#timeline-all")
    assert span() > 4 * wide


def test_one_users_misses_are_stepped_through_and_the_transmitter_shows_who_blocked(crowd, open_report):
    page = open_report(crowd)
    packets = packets_of(crowd, "edf")
    missed = packets.filter(pl.col("outcome") != "on_time").sort("end")
    user = missed["link"].mode().min()
    misses = missed.filter(link=user)["packet"].to_list()
    page.select_option("#timeline-upper", label="edf")
    page.select_option("#timeline-lower", label="fifo")
    page.select_option("#timeline-links", label=f"user {user}")
    assert plotted(page, "timeline", "layout.yaxis.ticktext") == ["transmitter", f"user {user}"] * 2

    def step(button):
        page.click(f"#timeline-{button}")
        return misses.index(chosen(page)[1])

    first = step("next")
    assert len(misses) > 2
    steps = [step(button) for button in ("next", "previous", "previous")]
    assert steps == [(first + offset) % len(misses) for offset in (1, 0, -1)]

    packet = packets.row(chosen(page)[1], named=True)
    shared = pl.min_horizontal("end", packet["end"]) - pl.max_horizontal("start", packet["arrival"])
    others = packets.drop_nulls("start").filter(pl.col("link") != user)
    blocker = others.filter(shared > 0).sort(shared).row(-1, named=True)
    expect(page.locator("#choice")).to_contain_text(f"user {blocker['link']} for ")
    [[x, _]] = page.evaluate(
        PLACE_OF_PACKET, [0, packet["arrival"], [(blocker["start"] + blocker["end"]) / 2]]
    )
    lane = page.locator("#timeline .ytick", has_text="transmitter").first.bounding_box()
    page.mouse.click(x, lane["y"] + lane["height"] / 2 + 6)
    assert chosen(page) == ("edf", blocker["packet"])
    page.click("#choice-follow")
    assert plotted(page, "timeline", "layout.yaxis.ticktext")[1] == f"user {blocker['link']}"


def test_many_users_and_policies_are_told_apart(crowd, open_report):
    page = open_report(crowd)
    lines = plotted(page, "delay", "data.map((trace) => trace.line)")
    assert len({line["color"] for line in lines}) == len(lines) >= 12
    assert lines[0]["dash"] != lines[1]["dash"]

    table = page.locator("details[open] table").first
    rates = [float(text) for text in table.locator("td:nth-child(7)").all_text_contents()]
    for descending in (False, True):
        table.get_by_role("button", name="missed %").click()
        shown = [float(text) for text in table.locator("td:nth-child(7)").all_text_contents()]
        assert shown == sorted(rates, reverse=descending) != rates
    table.get_by_role("button", name="user").click()
    expect(table.locator("td:first-child")).to_have_text([str(user) for user in range(40)])
    comparison = page.locator("table", has_text="vs best")
    comparison.get_by_role("button", name="vs best").click()
    expect(comparison.locator("tbody tr").first).to_contain_text("best")

    page.locator("#links").scroll_into_view_if_needed()
    point = page.locator("#links .scatterlayer .trace").last.locator(".point").nth(17).bounding_box()
    page.mouse.move(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2)
    expect(page.locator("#links .hovertext")).to_contain_text("user 17")


def test_menus_and_figures_agree_after_back(mixed, open_report, tmp_path):
    page = open_report(mixed)
    user = f"user 6 ({CLASS})"
    choices = {
        "causes-link": user,
        "delay-link": "class video",
        "timeline-links": user,
        "timeline-upper": "random",
    }

    def figures():
        return [
            plotted(page, figure, "data.map((trace) => trace.x)")
            for figure in ("causes", "delay", "timeline")
        ]

    at_first = figures()
    page.click("[href='#why']")
    for menu, name in choices.items():
        page.select_option(f"#{menu}", label=name)
    page.click("#timeline-next")
    left, command = figures(), chosen(page)
    assert all(now != before for now, before in zip(left, at_first, strict=True))

    (tmp_path / "other.html").write_text("elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    for ending in ("report.html#why", "report.html"):
        page.go_back()
        page.wait_for_selector("#timeline .trace")
        assert page.url.endswith(ending)
        assert {menu: page.text_content(f"#{menu} option:checked") for menu in choices} == choices
        assert (figures(), chosen(page)) == (left, command)


def test_a_saved_figure_says_what_it_shows_and_omits_what_is_hidden(mixed, open_report):
    page = open_report(mixed)
    page.locator("#delay .legend .traces", has_text="fifo").locator(".legendtoggle").click()
    page.wait_for_function(
        "() => document.getElementById('delay').data.some((trace) => trace.visible === 'legendonly')"
    )
    page.select_option("#delay-link", label=f"user 6 ({CLASS})")
    texts = saved_texts(page, "delay")
    assert f"<img id=hit src=x>.toml: delay, user 6 ({CLASS})" in texts
    assert "random" in texts and "fifo" not in texts

    page.select_option("#causes-link", label=f"class {CLASS}")
    assert any(text.endswith(f"misses by cause, class {CLASS}") for text in saved_texts(page, "causes"))
    own = packets_of(mixed, "fifo").filter(pl.col("class") == CLASS)
    assert (
        sum(plotted(page, "causes", "data.map((trace) => trace.customdata[1])"))
        == (own["outcome"] != "on_time").sum()
    )

    page.evaluate("window.print = () => {}")
    page.click("[data-pdf=delay]")
    page.wait_for_selector("#print-sheet img", state="attached")
    pdf = page.pdf(prefer_css_page_size=True)
    assert b"/Count 1" in pdf and b"/Font" in pdf and b"/Subtype /Image" not in pdf


def test_links_that_send_side_by_side_have_no_transmitter(tmp_path, open_report):
    trace = shutil.copytree(Path(__file__).with_name("stored") / "1/streams-trace", tmp_path / "trace")
    page = open_report(Path(analyze(trace, progress=False)["report"]))
    assert set(plotted(page, "timeline", "layout.yaxis.ticktext")) == {"stream 0", "stream 1"}
    page.select_option("#timeline-links", label="stream 1")
    assert set(plotted(page, "timeline", "layout.yaxis.ticktext")) == {"on the air", "stream 1"}


def test_a_report_of_one_packet_and_no_miss(tmp_path, open_report):
    page = open_report(report_of(tmp_path, "streams-paper", "channel-edf", {"packets": 1, "size_bytes": 10}))
    expect(page.locator("#timeline-next")).to_be_disabled()
    page.select_option("#delay-link", label="stream 1")
    assert page.locator(".plot .main-svg:first-child").count() == 5
    assert "NaN" not in page.inner_text("main")


def test_a_click_on_a_cells_grant_chooses_its_packet(open_report, tmp_path):
    report = report_of(tmp_path / "cell", "cell-xr", ["pf"], {"packets": 40})
    page = open_report(report)
    page.click("#timeline-all")
    grant = pl.read_parquet(report.with_name("grants.parquet")).filter(groups=16).row(0, named=True)
    place = """(time) => {
      const plot = document.getElementById("timeline"), { xaxis, yaxis } = plot._fullLayout;
      const row = plot.layout.yaxis.tickvals[plot.layout.yaxis.ticktext.indexOf("grants")];
      const down = () => plot.getBoundingClientRect().top + yaxis._offset + yaxis.l2p(row);
      window.scrollBy(0, down() - 300);
      return [plot.getBoundingClientRect().left + xaxis._offset + xaxis.l2p(time), down()];
    }"""
    page.mouse.click(*page.evaluate(place, grant["slot"] + 0.5))
    assert chosen(page) == ("pf", grant["first_packet"])
