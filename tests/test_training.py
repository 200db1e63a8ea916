"""The train command and its folder."""

import csv
import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import safetensors.torch
from stable_baselines3.common.callbacks import BaseCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ns3sched import evaluate
from ns3sched.agents import CPPO, recorder
from ns3sched.agents.trained import load_policy
from ns3sched.agents.training import train
from ns3sched.bridge.worlds import Worlds
from ns3sched.cli import main
from ns3sched.errors import UserError
from ns3sched.scenario import load_scenario
from ns3sched.training.checkpoint import Checkpoint
from ns3sched.training.curve import read_curve
from ns3sched.training.folder import TrainingFolder

STORED = Path(__file__).with_name("stored")
SCENARIO = load_scenario("downlink-busy", {"packets": 20})
ARGUMENTS = ["train", "downlink-busy", "--set", "packets=20", "--agent", "cppo"]
SMALL = ["--setting", "worlds=8", "--setting", "n_steps=8"]
CHECKPOINT = "checkpoint.safetensors"


def quick(out, scenario=SCENARIO, agent="cppo", **options):
    return train(
        scenario,
        agent,
        out,
        **{"settings": {"worlds": 8, "n_steps": 8}, "plot": False, "progress": False} | options,
    )


def read_checkpoint(path):
    return Checkpoint.read(TrainingFolder(path.parent), 2)


def rows(path):
    with path.open() as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


def layout_of(name, **overrides):
    with Worlds(load_scenario(name, overrides)) as worlds:
        return worlds.layout


class At(BaseCallback):
    def __init__(self, step, action):
        super().__init__()
        self.step, self.action = step, action

    def _on_step(self):
        if self.num_timesteps == self.step:
            self.action()
        return True


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("training") / "run"
    assert main([*ARGUMENTS, "--out", str(out), "--steps", "1280", "--seed", "3", *SMALL]) == 0
    return out


@pytest.fixture
def copied(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def test_the_folder_describes_the_run(finished):
    manifest = json.loads((finished / "training.json").read_text())
    assert (manifest["format"], manifest["seed"], manifest["finished"]) == (2, 3, True)
    assert manifest["settings"]["worlds"] == 8
    assert {"torch", "ns3sched", "stable-baselines3"} <= manifest["versions"].keys()
    assert manifest["baselines"]["last-chance"] < manifest["baselines"]["edf"] < manifest["baselines"]["fifo"]
    assert load_scenario(finished / "scenario.toml").fingerprint() == manifest["scenario"]["fingerprint"]
    assert (finished / "curve.png").read_bytes().startswith(b"\x89PNG")
    curve = rows(finished / "curve.csv")
    assert curve[-1]["step"] == 1280
    assert curve[-1]["episodes"] == len(rows(finished / "episodes.csv")) > 8
    logged = EventAccumulator(str(finished / "tensorboard")).Reload().Scalars("rollout/miss_rate")
    assert [event.value for event in logged] == pytest.approx([row["miss_rate"] for row in curve], rel=1e-4)


@pytest.mark.parametrize(
    "scenario",
    [
        SCENARIO,
        load_scenario(SCENARIO, {"late_packets": "send", "reward": "on-time"}),
        load_scenario("streams-busy", {"packets": 20, "load": 10}),
    ],
    ids=["losses", "on-time", "streams"],
)
def test_the_curve_counts_the_simulators_misses(scenario, tmp_path):
    assert quick(tmp_path, scenario, episodes=3, settings={"worlds": 1, "n_steps": 32}).episodes == 3
    curve, episodes = rows(tmp_path / "curve.csv"), rows(tmp_path / "episodes.csv")
    assert sum(row["packets"] for row in curve) == 60
    assert sum(row["missed"] for row in curve) == 60 - sum(row["on_time"] for row in episodes) > 0


def test_a_seed_gives_the_same_bytes_however_the_work_is_split(finished, tmp_path):
    quick(tmp_path / "same", steps=1280, seed=3, processes=2)
    quick(tmp_path / "other", steps=1280, seed=4)
    same, other, first = (
        (folder / CHECKPOINT).read_bytes() for folder in (tmp_path / "same", tmp_path / "other", finished)
    )
    assert first == same != other


def test_a_budget_in_seconds_ends_the_run_and_anneals_the_learning_rate(tmp_path, monkeypatch):
    watcher = At(0, None)
    clock = SimpleNamespace(monotonic=lambda: watcher.num_timesteps / 64)
    monkeypatch.setattr(recorder, "time", clock)
    assert quick(tmp_path, seconds=10, callback=watcher).seconds == pytest.approx(10, abs=0.2)
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/learning_rate")
    shares = [event.value / watcher.model.settings.learning_rate for event in logged]
    assert shares == pytest.approx([0.9, 0.7, 0.5, 0.3, 0.1, 0.1], abs=1e-6)


def test_a_budget_in_episodes_anneals_before_any_has_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "LEAST_PACKETS_A_POINT", 0)
    quick(tmp_path, load_scenario("downlink-busy", {"packets": 50}), episodes=1)
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/learning_rate")
    assert 0 < logged[-1].value < 0.6 * logged[0].value


def assert_whole(folder, steps):
    curve, episodes = rows(folder / "curve.csv"), [row["episode"] for row in rows(folder / "episodes.csv")]
    assert [row["step"] for row in curve] == sorted({row["step"] for row in curve})
    assert [row["seconds"] for row in curve] == sorted(row["seconds"] for row in curve)
    assert len(set(episodes)) == len(episodes) == curve[-1]["episodes"]
    assert curve[-1]["step"] == read_checkpoint(folder / CHECKPOINT).steps == steps


def test_resuming_after_ctrl_c_goes_on_from_the_checkpoint(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(recorder, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        quick(tmp_path, steps=1280, seed=5, callback=At(680, lambda: signal.raise_signal(signal.SIGINT)))
    load_policy(tmp_path, layout_of("downlink-busy"))
    assert "has not finished training" in caplog.text
    updates = read_checkpoint(tmp_path / CHECKPOINT).training["optimizer.0.step"]
    with (tmp_path / "curve.csv").open("a") as curve:
        curve.write("704,9,9,9,9,1\n76")
    quick(tmp_path, resume=True, settings=None)
    assert_whole(tmp_path, 1280)
    assert read_checkpoint(tmp_path / CHECKPOINT).training["optimizer.0.step"] == 2 * updates


def test_resuming_after_a_kill(tmp_path):
    program = "import ns3sched.cli as c, ns3sched.agents.recorder as r; r.CHECKPOINT_SECONDS = 0; c.main()"
    command = [sys.executable, "-c", program, *ARGUMENTS, "--out", tmp_path, *SMALL]
    with subprocess.Popen(command) as process:
        try:
            while not ((tmp_path / CHECKPOINT).exists() and read_checkpoint(tmp_path / CHECKPOINT).steps):
                assert process.poll() is None
                time.sleep(0.02)
            with pytest.raises(UserError, match="another run is training"):
                quick(tmp_path, resume=True)
        finally:
            process.kill()
    steps = read_checkpoint(tmp_path / CHECKPOINT).steps + 640
    quick(tmp_path, resume=True, steps=steps)
    assert_whole(tmp_path, steps)


def test_restoring_gives_back_the_whole_state(finished, tmp_path):
    agent = CPPO.load(finished)
    agent.env.close()
    agent.next_episode -= agent.n_envs
    agent.save(tmp_path)
    assert (tmp_path / CHECKPOINT).read_bytes() == (finished / CHECKPOINT).read_bytes()


def test_resuming_a_finished_run_changes_no_weight(finished, copied):
    assert quick(copied, resume=True).steps == 1280
    assert (copied / CHECKPOINT).read_bytes() == (finished / CHECKPOINT).read_bytes()


@contextmanager
def files_limited_to(size):
    """A write past the limit fails as it would on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_spoils_no_checkpoint(finished, copied):
    with pytest.raises(UserError, match=f"{CHECKPOINT}: cannot write"), files_limited_to(20_000):
        quick(copied, resume=True, steps=1920)
    assert (copied / CHECKPOINT).read_bytes() == (finished / CHECKPOINT).read_bytes()
    quick(copied, resume=True)
    assert_whole(copied, 1920)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "already holds a training run"),
        (["--resume", "--seed", "4"], "its seed is 3, not 4"),
        (["--resume", "--agent", "ppo"], "its agent is cppo, not ppo"),
        (["--resume", "--preset", "paper"], "its preset is tuned, not paper"),
        (["--resume", "--setting", "gamma=0.5"], "its gamma is"),
        (["--resume", "--set", "load=2"], "the scenario differs"),
        (["--setting", "gama=0.5"], "unknown setting 'gama'"),
        (["--setting", "gamma=nan"], "setting gamma = nan"),
        (["--setting", "n_steps=1.5"], "n_steps = 1.5: Input should be a valid integer"),
        (["--agent", "ddqn", "--preset", "paper"], "is not for the downlink model"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(finished, capsys, arguments, message):
    before = {path: path.read_bytes() for path in finished.glob("*.*")}
    assert main([*ARGUMENTS, "--out", str(finished), *arguments]) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in finished.glob("*.*")} == before


def test_a_refused_run_leaves_no_folder_and_takes_no_other(tmp_path):
    for options in (
        {"seed": -1},
        {"seed": 2**64},
        {"steps": 5, "seconds": 5},
        {"settings": {"network": "sharma"}},
    ):
        with pytest.raises(UserError):
            quick(tmp_path / "new", **options)
    assert not any(tmp_path.iterdir())
    (tmp_path / "notes").touch()
    with pytest.raises(UserError, match="not empty"):
        quick(tmp_path, resume=True)
    with pytest.raises(UserError, match="cannot create the folder"):
        quick(tmp_path / "notes/run")


def test_a_policy_that_does_not_fit_is_refused_with_the_reason(finished, tmp_path):
    with pytest.raises(UserError, match="trained with model = downlink, and this scenario has streams"):
        load_policy(finished, layout_of("streams-busy"))
    quick(tmp_path, agent="a2c", preset="paper", steps=5)
    with pytest.raises(UserError, match="trained with users = 4, and this scenario has 2"):
        load_policy(tmp_path, layout_of("downlink-paper"))


def zeroed_block(content):
    return content[:8192] + bytes(4096) + content[12288:]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        (CHECKPOINT, lambda content: content[:-9], "is damaged"),
        (CHECKPOINT, zeroed_block, "checksum does not match"),
        (CHECKPOINT, lambda content: content.replace(b"crc32", b"crc33"), "checksum does not match"),
        (
            "training.json",
            lambda content: content.replace(b'"format": 2', b'"format": 3'),
            "upgrade ns3sched",
        ),
        ("training.json", lambda content: content.replace(b'"seed": 3', b'"seed": 2'), "checksum"),
        ("scenario.toml", lambda content: content.replace(b"packets = 20", b"packets = 21"), "checksum"),
    ],
)
def test_a_damaged_folder_is_refused(copied, name, damage, message):
    (copied / name).write_bytes(damage((copied / name).read_bytes()))
    with pytest.raises(UserError, match=message):
        load_policy(copied, layout_of("downlink-busy"))
    with pytest.raises(UserError, match=message):
        quick(copied, resume=True)


@pytest.fixture
def first_format(tmp_path):
    return shutil.copytree(STORED / "1/downlink-cppo", tmp_path / "first")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"width": 8', '"width": 16', "not those of"),
        ('"width": 8,', "", "is damaged: settings.width"),
        ('"shared-actor"', '"sharma"', "is damaged"),
        ('"unit": "steps"', '"unit": "years"', "is damaged: budget.unit"),
    ],
)
def test_a_manifest_without_a_checksum_is_still_checked(first_format, old, new, message):
    manifest = first_format / "training.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        load_policy(first_format, layout_of("downlink-busy"))


def test_a_weight_that_is_not_a_number_is_refused_without_a_checksum_too(first_format):
    tensors = safetensors.torch.load((first_format / CHECKPOINT).read_bytes())
    tensors["network.embed.0.weight"][3, 3] = float("nan")
    safetensors.torch.save_file(tensors, first_format / CHECKPOINT)
    with pytest.raises(UserError, match="not finite"):
        load_policy(first_format, layout_of("downlink-busy"))


def test_the_first_format_resumes_from_a_file_that_states_no_format_and_gains_checksums(first_format):
    own = (first_format / "scenario.toml").read_text()
    (first_format / "mine.toml").write_text(own.replace("format = 1", ""))
    for more in (1, 2):
        before = read_curve(first_format)["step"][-1]
        options = {"resume": True, "steps": before + more, "settings": None}
        assert quick(first_format, first_format / "mine.toml", **options).steps > before
    assert (first_format / "scenario.toml").read_text() == own
    with (first_format / "users.1.trace.csv").open("a") as recording:
        recording.write("\n")
    with pytest.raises(UserError, match=r"users\.1\.trace\.csv is damaged"):
        TrainingFolder(first_format).manifest()


@pytest.mark.parametrize("folder", ["copied", "first_format"])
def test_a_run_that_lost_its_checkpoint_is_not_begun_again(request, folder):
    folder = request.getfixturevalue(folder)
    (folder / CHECKPOINT).unlink()
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    with pytest.raises(UserError, match="has lost its checkpoint"):
        quick(folder, folder / "scenario.toml", resume=True, settings=None)
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == before


def test_resuming_needs_no_curve(copied):
    (copied / "curve.csv").unlink()
    result = quick(copied, resume=True, plot=True)
    assert (result.steps, result.miss_rate) == (1280, None)
    quick(copied, resume=True, steps=1344)
    assert read_curve(copied)["step"].tolist() == [1344]


def test_a_run_that_fails_before_it_has_learned_anything_can_be_tried_again(tmp_path):
    with pytest.raises(ZeroDivisionError):
        quick(tmp_path, STORED / "2/downlink.toml", callback=At(16, lambda: 1 / 0))
    assert not any(tmp_path.iterdir())


def test_the_baselines_play_after_training(tmp_path, monkeypatch):
    def rates(*_, **__):
        return {"edf": read_checkpoint(tmp_path / CHECKPOINT).steps / 640}, None

    monkeypatch.setattr("ns3sched.agents.training.judge", rates)
    quick(tmp_path, steps=64, plot=True)
    assert TrainingFolder(tmp_path).manifest()["baselines"] == {"edf": 0.1}


def test_many_users_get_fewer_worlds_and_the_same_rollout():
    agent = CPPO("downlink-busy", overrides={"users.0.count": 1025, "load": 4 / 1025})
    agent.env.close()
    assert agent.n_envs * 1025 <= 65_536
    assert agent.n_envs * agent.n_steps == pytest.approx(8192, rel=0.05)


def test_a_short_budget_gets_fewer_worlds_and_still_learns(tmp_path):
    train("downlink-busy", "cppo", tmp_path, steps=20_000, plot=False, progress=False)
    settings = TrainingFolder(tmp_path).manifest()["settings"]
    assert (settings["worlds"], settings["batch_size"]) == (78, 156)
    agent, rule = evaluate("downlink-busy", [tmp_path, "channel-edf"], episodes=20)["miss_rate"]
    assert agent < 0.7 * rule


def test_episodes_that_it_has_met_are_not_called_fresh(first_format, capsys):
    command = ["train", str(first_format / "scenario.toml"), "--agent", "cppo", "--out", str(first_format)]
    assert main([*command, "--resume"]) == 0
    words = capsys.readouterr().out
    assert "on fresh episodes" not in words
    assert words.endswith("--pool train\n")


def test_reading_a_manifest_needs_no_torch(finished):
    program = (
        "import sys, pathlib, ns3sched.training.folder as f;"
        f"f.TrainingFolder(pathlib.Path({str(finished)!r})).manifest(); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
