import csv
import dataclasses
import itertools
import json
import statistics

import numpy as np
import pytest

import ns3sched
from dask_clusters import loopback_cluster
from ns3sched.cli import main
from ns3sched.experiments.reproduce import run
from ns3sched.experiments.reproduce.roy_gross import late_variance, percent_ahead
from ns3sched.experiments.reproduce.sharma import percent_gaining


@pytest.fixture(scope="module")
def scheduler():
    with loopback_cluster(1) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def reproduce(tmp_path, scheduler, capsys, monkeypatch):
    """`reproduce --quick`, on still shorter episodes."""

    def command(paper, *options, packets=8, status=0):
        monkeypatch.setitem(
            run.QUICK,
            paper,
            dataclasses.replace(run.QUICK[paper], training_episodes=2, test_episodes=2, packets=packets),
        )
        where = ["--out", str(tmp_path / "out"), "--scheduler", scheduler]
        code = main(["reproduce", paper, "--quick", "--json", *where, *options])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return json.loads(printed.out)["parts"] if code == 0 else printed.err

    return command


def test_the_papers_statistics_on_cases_worked_by_hand():
    success = np.array([[0, 0, 0, 0, 0, 0, 90, 94], [5, 5, 5, 5, 5, 5, 5, 5]])
    assert late_variance(success).tolist() == [8, 0]
    assert percent_ahead(success, np.full((2, 8), 5)).tolist() == [25, 0]
    assert percent_gaining(np.array([[4.1 - 3.1, 0.9, 7, -2]])).tolist() == [50]


def test_roy_and_gross_tables_come_from_the_cells_and_state_their_budget(reproduce, tmp_path):
    parts = reproduce("counterfactual", "--part", "tables", "--part", "users")
    assert parts["tables"]["below_full_budget"]
    folder = tmp_path / "out/tables"
    assert "1 seed of 2 training episodes of 8 packets; below" in (folder / "table-3.csv").read_text()

    cells = {row["policy"]: row for row in csv.DictReader((folder / "results.csv").read_text().splitlines())}
    for row in parts["tables"]["tables"]["table-3"]:
        assert row["on time %"] == pytest.approx(100 * int(cells[row["policy"]]["on_time"]) / 16)
    for row in parts["tables"]["tables"]["table-2"]:
        trained = (folder / "cells" / cells[row["agent"]]["cell"] / "training/episodes.csv").read_text()
        success = [100 * int(episode["on_time"]) / 8 for episode in csv.DictReader(trained.splitlines())]
        assert row["variance"] == pytest.approx(statistics.variance(success))
    assert [row["case"] for row in parts["users"]["tables"]["figure-3"]] == ["2 users", "4 users", "8 users"]
    two, _, eight = parts["users"]["tables"]["figure-3-training"]
    assert eight["cppo - its first case"] == pytest.approx(eight["cppo"] - two["cppo"])

    # Had a cell been played again, its CPU time would differ.
    assert reproduce("counterfactual", "--part", "tables") == {"tables": parts["tables"]}
    assert "holds the results of counterfactual" in reproduce("ddqn-per", status=2)
    assert "no part 'tabels'" in reproduce("counterfactual", "--part", "tabels", status=2)


def test_sharma_figures_set_spt_beside_the_very_episodes_of_training(reproduce, tmp_path):
    parts = reproduce("ddqn-per", packets=20)
    worst, *_, bound = parts["splits"]["tables"]["figure-2"]
    assert bound["policy"] == "spt at (2.4, 3.5), no outage"
    assert worst["above no outage, points"] == pytest.approx(worst["dropped %"] - bound["dropped %"])

    folder = tmp_path / "out/learning"
    (cell,) = (
        row["cell"]
        for row in csv.DictReader((folder / "results.csv").read_text().splitlines())
        if row["policy"] == "ddqn-per"
    )
    trained = csv.DictReader((folder / "cells" / cell / "training/episodes.csv").read_text().splitlines())
    last = max(int(row["episode"]) for row in itertools.islice(trained, 2))
    spt = ns3sched.evaluate(
        "streams-paper", "spt", episodes=last + 1, pool="train", per_episode=True, overrides={"packets": 20}
    )
    rates = {row["policy"]: row for row in parts["learning"]["tables"]["figure-3"]}
    assert rates["spt"]["while training %"] == pytest.approx(100 * spt["miss_rate"][last])
    assert (folder / "figure-3.pdf").read_bytes().startswith(b"%PDF")
