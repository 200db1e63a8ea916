"""What ``./run`` installs on other people's machines, seen through stand-ins for pip, apt and uname."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"

PIP = """
import os, pathlib, sys
arguments = sys.argv[1:]
if arguments[0] == "index":
    versions = os.environ["CPU_INDEX_HAS" if "--index-url" in arguments else "PIP_HAS"]
    print(f"torch (0)\\nAvailable versions: {versions}\\n  INSTALLED: 9.9+cpu")
    sys.exit(not versions)
print("pip", *arguments)
if arguments[-1].startswith("torch"):
    record = pathlib.Path(__file__).with_name("torch-0.dist-info")
    record.mkdir(exist_ok=True)
    (record / "METADATA").write_text("Name: torch\\nVersion: " + (arguments[-1][7:] or "3.0.0"))
"""

COMMANDS = {
    "uname": 'echo "$PROCESSOR"',
    "id": "echo 1000",
    "sudo": 'echo -n "sudo "; exec "$@"',
    "dpkg-query": 'grep -qxF -- "${!#}" "$INSTALLED" && echo installed',
    "apt-get": """echo apt-get "$@"
        [[ $SYSTEM != jammy || $* != *cppzmq-dev* ]] || exit 100
        printf '%s\\n' "$@" >> "$INSTALLED"
        [[ $SYSTEM != jammy || $* != *libzmq3-dev* ]] || echo /usr/include/zmq.hpp >> "$INSTALLED"
    """,
}


def write_command(path, text):
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)


def make_python(folder, torch):
    venv.create(folder, symlinks=True)
    packages = folder / "lib" / PYTHON / "site-packages"
    if torch:
        (packages / "torch-0.dist-info").mkdir()
        (packages / "torch-0.dist-info/METADATA").write_text(f"Name: torch\nVersion: {torch}\n")
    return packages


@pytest.fixture
def set_up(tmp_path):
    """Runs ``./run demo`` in a small copy of the checkout, and gives the lines that it printed."""
    root = tmp_path / "a checkout"
    shutil.copytree(CHECKOUT / "scripts", root / "scripts")
    for name in ("run", "pyproject.toml"):
        shutil.copy(CHECKOUT / name, root)
    for name in ("ns3-scratch", "examples", "commands"):
        (root / name).mkdir()
    for name, text in COMMANDS.items():
        write_command(root / "commands" / name, text)
    (root / "installed").touch()

    def run(in_venv=None, users_own=None, **machine):
        if not (root / ".venv").exists():
            make_python(tmp_path / "own", users_own)
            (make_python(root / ".venv", in_venv) / "pip.py").write_text(PIP)
            write_command(root / ".venv/bin/pip", "")
            write_command(root / ".venv/bin/ns3sched", 'echo ns3sched "$@"')
        environment = {
            "PATH": f"{root / 'commands'}:{os.defpath}",
            "PYTHON": str(tmp_path / "own/bin/python"),
            "INSTALLED": str(root / "installed"),
            "PROCESSOR": "x86_64",
            "SYSTEM": "bookworm",
            "PIP_HAS": "2.16.0, 2.15.0",
            "CPU_INDEX_HAS": "2.16.0+cpu, 2.15.0+cpu",
        }
        process = subprocess.run(
            [root / "run", "demo"], env=environment | machine, input="", capture_output=True, text=True
        )
        assert (process.returncode, process.stdout) == (0, "ns3sched demo\n"), process.stderr
        return process.stderr.splitlines()

    return run


def torch_installs(lines):
    return [line for line in lines if line.startswith("pip") and line.split()[-1].startswith("torch")]


def apt_packages(lines):
    return {word for line in lines if line.startswith("sudo apt-get install") for word in line.split()}


@pytest.mark.parametrize(("where", "version"), [("in_venv", "2.16.0"), ("users_own", "2.16.1+cpu")])
def test_a_torch_that_is_there_is_kept(set_up, where, version):
    lines = set_up(**{where: version})
    assert torch_installs(lines) == []
    assert f" torch=={version} " in lines[-1]


def test_one_that_is_too_old_gives_way_to_the_newest_of_the_cpu_index(set_up):
    lines = set_up(users_own="2.15.1+cpu")
    assert torch_installs(lines) == [f"pip install --no-deps --index-url {CPU_INDEX} torch==2.16.0+cpu"]
    assert " torch==2.16.0+cpu " in lines[-1]


def test_a_cpu_build_among_pips_own_sources_comes_first(set_up):
    lines = set_up(PIP_HAS="2.18.0, 2.17.0+cpu, 2.17.0, 2.16.0+cpu")
    assert torch_installs(lines) == ["pip install --no-deps torch==2.17.0+cpu"]


def test_a_mirror_stands_in_for_the_cpu_index(set_up):
    lines = set_up(TORCH_INDEX="file:///mirror", PIP_HAS="2.16.0, 2.1.0+cpu")
    assert torch_installs(lines) == ["pip install --no-deps --index-url file:///mirror torch==2.16.0+cpu"]


def test_gigabytes_are_announced_and_then_shown(set_up):
    lines = set_up(CPU_INDEX_HAS="")
    assert torch_installs(lines) == ["pip install --upgrade torch"]
    assert any("3 GB" in line for line in lines[: lines.index("pip install --upgrade torch")])


@pytest.mark.parametrize(("system", "has_cppzmq"), [("bookworm", True), ("jammy", False)])
def test_the_zeromq_header_comes_from_the_package_that_holds_it(set_up, system, has_cppzmq):
    packages = apt_packages(set_up(SYSTEM=system))
    assert {"libzmq3-dev", "nlohmann-json3-dev"} <= packages
    assert ("cppzmq-dev" in packages) == has_cppzmq
    assert "libns3-dev" not in packages


def test_arm_gets_the_systems_ns3_and_a_second_run_sets_nothing_up(set_up):
    assert "libns3-dev" in apt_packages(set_up(PROCESSOR="aarch64"))
    assert set_up(PROCESSOR="aarch64") == []
