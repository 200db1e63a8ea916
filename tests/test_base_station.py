"""A program with nothing but the policy code plays a training folder, and refuses a damaged one."""

import json
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
STORED = ROOT / "tests/stored/1"
BIAS = "network.wait_head.bias"


class Folder:
    """A stored training folder in parts, to be changed and then played."""

    def __init__(self, program, path):
        self.program, self.path = program, path
        self.manifest = json.loads((STORED / "downlink-cppo/training.json").read_text())
        content = (STORED / "downlink-cppo/checkpoint.safetensors").read_bytes()
        end = 8 + int.from_bytes(content[:8], "little")
        self.header, self.data = json.loads(content[8:end]), bytearray(content[end:])

    def fill(self, tensor, value):
        start, end = self.header[tensor]["data_offsets"]
        self.data[start:end] = struct.pack("<f", value) * ((end - start) // 4)

    def make_format_2(self):
        self.manifest["format"] = 2
        self.header["__metadata__"] = {"crc32": str(zlib.crc32(self.data))}

    def write(self):
        header = json.dumps(self.header).encode()
        (self.path / "checkpoint.safetensors").write_bytes(
            struct.pack("<Q", len(header)) + header + self.data
        )
        (self.path / "training.json").write_text(json.dumps(self.manifest))
        return self

    def play(self, status=0):
        process = subprocess.run([self.program, self.path], capture_output=True, text=True, timeout=60)
        assert process.returncode == status, process.stderr
        return process.stdout.strip() or process.stderr

    def refusal(self):
        message = self.play(status=2)
        assert message.startswith(str(self.path))
        return message


@pytest.fixture
def folder(built, tmp_path):
    return Folder(built / "policy/example/base-station", tmp_path)


def test_it_sends_the_packet_on_the_good_link_in_either_format(folder):
    assert folder.write().play() == "send packet 1"
    folder.make_format_2()
    assert folder.write().play() == "send packet 1"


def test_the_highest_score_wins_and_a_tie_goes_to_the_first(folder):
    for tensor in ("network.wait_head.weight", "network.send_head.weight", "network.send_head.bias"):
        folder.fill(tensor, 0)
    for waiting, choice in [(1, "wait"), (0, "wait"), (-1, "send packet 0")]:
        folder.fill(BIAS, waiting)
        assert folder.write().play() == choice


def test_the_manual_shows_the_example_as_it_is():
    source = (ROOT / "ns3-scratch/policy/example/base-station.cc").read_text()
    assert source[source.index("#include") :] in (ROOT / "docs/deploy.md").read_text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda f: f.manifest.update(format=3), "upgrade ns3sched"),
        (lambda f: f.manifest.update(format=2), "it has no checksum"),
        (lambda f: f.manifest.update(format="1"), "training.json is damaged: it has no valid format"),
        (lambda f: f.manifest.pop("settings"), "it has no valid settings"),
        (lambda f: f.manifest["settings"].update(network="places"), "plays from Python"),
        (lambda f: f.manifest["settings"].update(network="mine:Net"), "'mine:Net' of the downlink model"),
        (lambda f: f.manifest["settings"].update(width=9), "embed.0.weight is missing, or has another shape"),
        (lambda f: f.manifest["settings"].update(width=2**40), "width is above 4096"),
        (lambda f: f.fill(BIAS, np.nan), f"{BIAS} has weights that are not finite"),
        (lambda f: f.fill(BIAS, np.inf), "not finite"),
        (lambda f: (f.make_format_2(), f.fill(BIAS, 0)), "checksum does not match"),
        (lambda f: f.header.update(__metadata__={"crc32": "1"}), "checksum does not match"),
        (lambda f: f.data.pop(), "checkpoint.safetensors is damaged: it is cut short"),
        (lambda f: f.data.append(0), "belong to no tensor"),
        (lambda f: f.header[BIAS].update(data_offsets=[0, 4]), "offsets of"),
        (lambda f: f.header[BIAS].update(data_offsets=[-4, 0]), "no valid data_offsets"),
        (lambda f: f.header[BIAS].update(shape=[2**62 + 1]), "not floats of its shape"),
        (lambda f: f.header[BIAS].update(dtype="I32"), "not floats of its shape"),
        (lambda f: f.header.update({"network.more": f.header.pop("training.optimizer.0.step")}), "too many"),
    ],
)
def test_a_changed_folder_is_refused_with_the_cause(folder, change, cause):
    change(folder)
    assert cause in folder.write().refusal()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("training.json", b'{"format": 1', "holds no JSON object"),
        ("training.json", b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nested too deep"),
        ("training.json", None, "it is no training folder"),
        ("checkpoint.safetensors", b"", "cut short"),
        ("checkpoint.safetensors", b"\xff" * 100, "cut short"),
        ("checkpoint.safetensors", bytes(4096), "holds no JSON object"),
        ("checkpoint.safetensors", None, "has saved no weights"),
    ],
    ids=range(7),
)
def test_a_ruined_file_is_refused_with_the_cause(folder, name, content, cause):
    path = folder.write().path / name
    if content is None:
        path.unlink()
    else:
        path.write_bytes(content)
    assert cause in folder.refusal()


def test_an_agent_of_another_model_is_refused(folder):
    shutil.copytree(STORED / "streams-cppo", folder.path, dirs_exist_ok=True)
    assert "trained with model = streams, and this scenario has downlink" in folder.refusal()
