"""What every command shares: help, exit statuses, Ctrl-C, closed pipes and light imports."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ns3sched.cli import COMMANDS, main

NS3SCHED = [sys.executable, "-m", "ns3sched"]
SMALL_RUN = ["run", "downlink-busy", "--episodes", "2", "--policy", "edf"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_help(command, capsys):
    assert main(["--help"]) == 0
    assert f"    {command}" in capsys.readouterr().out
    assert main([command, "--help"]) == 0
    assert f"usage: ns3sched {command}" in capsys.readouterr().out


def test_an_unknown_command_or_option_exits_2(capsys):
    assert main(["rnu"]) == main([*SMALL_RUN, "--episode", "3"]) == 2
    assert "'rnu'" in capsys.readouterr().err


def test_a_failing_simulator_exits_1(capsys):
    assert main([*SMALL_RUN, "--simulator", "/bin/false"]) == 1
    assert capsys.readouterr().err.startswith("ns3sched: error:")


def test_help_and_baseline_runs_import_nothing_heavy():
    script = (
        "import sys; from ns3sched.cli import COMMANDS, main\n"
        "for command in COMMANDS: main([command, '--help'])\n"
        f"assert main({SMALL_RUN}) == 0\n"
        "heavy = {'torch', 'polars', 'pyarrow', 'scipy.stats', 'matplotlib', 'dask'} & set(sys.modules)\n"
        "assert not heavy, heavy\n"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*NS3SCHED, "scenarios"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, "")


def test_a_full_disk_is_a_short_message():
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([*NS3SCHED, "scenarios"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (2, "ns3sched: error: No space left on device\n")


STALL = "import time\ndef stall(*arguments):\n    print('ready', flush=True)\n    time.sleep(60)\n"
STALLING_POLICIES = {
    "playing": "from stalling import stall as pick",
    "importing": "import stalls_at_import",
    "finalizing": "from stalling import stall\ntype('Slow', (), {'__del__': stall})()\nstall()",
    "translating": "from stalling import stall\ntry: stall()\nexcept KeyboardInterrupt: raise ImportError",
}


@pytest.mark.parametrize("moment", STALLING_POLICIES)
def test_ctrl_c_ends_the_command_without_a_traceback(tmp_path, moment):
    (tmp_path / "stalling.py").write_text(STALL)
    (tmp_path / "stalls_at_import.py").write_text(STALL + "stall()")
    (tmp_path / "mine.py").write_text(STALLING_POLICIES[moment])
    with subprocess.Popen(
        [*NS3SCHED, *SMALL_RUN, "--policy", "mine.py:pick", "--csv", "rows.csv"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == "ready\n"
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert "Traceback" not in errors and "error" not in errors
    assert not list(tmp_path.glob("*rows.csv*"))
