"""The manual's Python examples run, its links lead somewhere, and it names every observation field."""

import re
from pathlib import Path

import pytest

from playing import open_worlds

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def name_of(page):
    return page.name


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=name_of)
def test_the_examples_run_and_show_something(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for example in EXAMPLE.findall(page.read_text()):
        exec(compile(example, page.name, "exec"), namespace)
    assert capsys.readouterr().out or any(tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", EXAMPLE.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize(
    ("scenario", "keys", "page"),
    [
        ("downlink-busy", {"users.0.weight": 2}, "python"),
        ("streams-busy", {}, "python"),
        ("cell-xr", {}, "cell"),
    ],
)
def test_the_observation_tables_are_the_simulators(scenario, keys, page):
    with open_worlds(scenario, 1, keys) as worlds:
        fields = worlds.layout.header_fields + worlds.layout.row_fields
    text = (ROOT / f"docs/{page}.md").read_text()
    for field in fields:
        if not re.search(r"_[1-9]$", field.name):
            assert f"`{field.name}` | {field.unit} | {field.description}" in text
