import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ns3sched.errors import UserError
from ns3sched.experiments.sweep.cell import Training
from ns3sched.experiments.sweep.file import bundled_sweeps, load_sweep
from ns3sched.experiments.sweep.plan import plan_cells

BUSY = 'scenarios = ["downlink-busy"]\n'
EDF = BUSY + 'baselines = ["edf"]\nseeds = 1\n'


def sweep_of(folder, text):
    (folder / "sweep.toml").write_text(text)
    return load_sweep(folder / "sweep.toml")


def test_defaults_are_every_baseline_of_each_model_over_five_seeds(tmp_path):
    cells = plan_cells(sweep_of(tmp_path, 'scenarios = ["downlink-busy", "streams-busy"]'))
    policies = {
        model: {cell.policy_name for cell in cells if cell.point.scenario.model == model}
        for model in ("downlink", "streams")
    }
    assert policies["streams"] == {"spt", "max-weight", "channel-edf", "random"}
    assert {"edf", "last-chance"} < policies["downlink"]
    assert len(cells) == 5 * (len(policies["downlink"]) + 4)


def test_keys_that_go_together_make_one_axis(tmp_path):
    grid = 'together = ["users.0.count", "load"]\n[grid]\n'
    grid += "users.0.count = [2, 8]\nslot_ms = [1, 2]\nload = [2, 0.5]"
    documents = [cell.point.scenario.document for cell in plan_cells(sweep_of(tmp_path, EDF + grid))]
    assert [(each["users"][0]["count"], each["load"], each["slot_ms"]) for each in documents] == [
        (2, 2, 1),
        (2, 2, 2),
        (8, 0.5, 1),
        (8, 0.5, 2),
    ]


@pytest.mark.parametrize("key", ['"users.0.size_bytes"', "users.0.size_bytes"])
def test_a_table_in_set_replaces_the_whole_value(tmp_path, key):
    (cell,) = plan_cells(sweep_of(tmp_path, f"{EDF}[set]\n{key} = {{ uniform = [100, 200] }}"))
    user = cell.point.scenario.document["users"][0]
    assert (user["size_bytes"], user["count"]) == ({"uniform": [100, 200]}, 4)


def test_an_agent_inherits_the_training_table_except_what_it_sets(tmp_path):
    sweep = sweep_of(
        tmp_path,
        BUSY + 'agents = ["ppo", { agent = "ppo", name = "wide", seconds = 1.5, settings = { width = 8 } }]\n'
        "[training]\nsteps = 10\nsettings = { gamma = 0.5, width = 4 }",
    )
    assert sweep.agents == {
        "ppo": Training("ppo", steps=10, settings={"gamma": 0.5, "width": 4}),
        "wide": Training("ppo", seconds=1.5, settings={"gamma": 0.5, "width": 8}),
    }


@given(st.lists(st.lists(st.integers(1, 50), min_size=1, max_size=4, unique=True), min_size=3, max_size=3))
def test_the_grid_is_the_product_of_its_lists(tmp_path_factory, lists):
    grid = "".join(f"{key} = {values}\n" for key, values in zip("abc", lists, strict=True))
    axes = sweep_of(tmp_path_factory.getbasetemp(), f"{EDF}[grid]\n{grid}").axes
    places = {(a["a"], b["b"], c["c"]) for a, b, c in itertools.product(*axes)}
    assert places == set(itertools.product(*lists))
    assert math.prod(map(len, axes)) == len(places)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = bundled_sweeps()["load"].read_text().replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "load.toml").write_bytes(text.encode(encoding))
        saved = load_sweep(tmp_path / "load.toml")
        assert (saved.axes, saved.agents) == (load_sweep("load").axes, load_sweep("load").agents)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "at least one scenario"),
        ("scenarios = [", "not valid TOML"),
        (BUSY + "format = 3", "upgrade ns3sched"),
        (BUSY + "seed = 3", "unknown key 'seed'"),
        (BUSY + "[training]\nstep = 3", "training has an unknown key 'step': its keys are preset, steps"),
        (BUSY + "training = 3", "training is 3, and must be a table"),
        (BUSY + "grid = [1]", r"grid is \[1\], and must be a table"),
        (BUSY + 'agents = [{ name = "a" }]', "agents.0.agent is missing"),
        (BUSY + "policies = [3]", "policies.0 is 3, and must be a valid string"),
        pytest.param(BUSY + "[grid]\nload = " + "[" * 2000 + "]" * 2000, "nest", id="deep arrays"),
        pytest.param(BUSY + "[grid]\n" + "a." * 2000 + "b = [1]", "nest", id="deep keys"),
        (BUSY + "seeds = 0", "seeds is 0"),
        (BUSY + "seeds = [1, 1]", "seeds lists 1 twice"),
        (BUSY + "episodes = true", "episodes is True"),
        (BUSY + 'pool = "dev"', "pool is 'dev'"),
        (BUSY + "baselines = []", "nothing to play"),
        (BUSY + 'baselines = ["edf", "efd"]', "unknown baseline 'efd'"),
        (BUSY + 'policies = ["missing.py:f"]', "no file .*missing.py"),
        (BUSY + 'agents = ["sac"]', "unknown agent 'sac'"),
        (BUSY + 'agents = ["ppo", "ppo"]', "two agents are called ppo"),
        (BUSY + 'agents = [{ agent = "ppo", name = "edf" }]', "two policies are called edf"),
        (BUSY + 'agents = [{ agent = "ppo", steps = 5, seconds = 5 }]', "one budget"),
        (
            BUSY + 'agents = [{ agent = "ppo", seconds = nan }]',
            "agents.0.seconds is nan, and must be a finite",
        ),
        (BUSY + 'agents = [{ agent = "ddqn", preset = "paper" }]', "not for the downlink model"),
        (BUSY + "[grid]\nload = 2", r"fixed value goes in \[set\]"),
        (BUSY + "[grid]\nload = [1, 1.0]", "load lists 1.0 twice"),
        (BUSY + "[grid]\nlod = [1, 2]", "lod"),
        (BUSY + "[grid]\nload = [1]\nseeds = [1, 2]", r"seeds .* above \[grid\]"),
        (BUSY + "[set]\nload = 1\n[grid]\nload = [1, 2]", "in both"),
        (BUSY + 'together = ["load", "packets"]\n[grid]\nload = [1, 2]', "together names packets"),
        (BUSY + 'together = ["load", "packets"]\n[grid]\nload = [1, 2]\npackets = [5]', "as many values"),
        ('scenarios = ["nowhere.toml"]', "nowhere.toml is neither"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, complaint):
    with pytest.raises(UserError, match=rf"sweep\.toml.*{complaint}"):
        plan_cells(sweep_of(tmp_path, text))
