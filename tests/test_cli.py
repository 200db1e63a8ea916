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
        "heavy = 'torch polars pyarrow scipy.stats matplotlib dask pydantic'.split()\n"
        "heavy = set(heavy) & set(sys.modules)\n"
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


# Python would sleep through a signal that came just before one long sleep.
STALL = """import time
def stall(*arguments):
    print("ready", flush=True)
    for _ in range(6000):
        time.sleep(0.01)
"""
STALLING_POLICIES = {
    "playing": "from stalling import stall as pick",
    "importing": "import stalls_at_import",
    "finalizing": "from stalling import stall\ntype('Slow', (), {'__del__': stall})()\nstall()",
    "translating": "from stalling import stall\ntry: stall()\nexcept KeyboardInterrupt: raise ImportError",
}


def start(command, folder, ignored=()):
    def set_signals():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=folder, preexec_fn=set_signals, **pipes)


@pytest.mark.parametrize(
    ("moment", "number"),
    [
        *((moment, signal.SIGINT) for moment in STALLING_POLICIES),
        ("playing", signal.SIGTERM),
        ("playing", signal.SIGHUP),
    ],
)
def test_a_signal_ends_the_command_quietly_and_leaves_no_file(tmp_path, moment, number):
    (tmp_path / "stalling.py").write_text(STALL)
    (tmp_path / "stalls_at_import.py").write_text(STALL + "stall()")
    (tmp_path / "mine.py").write_text(STALLING_POLICIES[moment])
    outputs = ["--csv", "out/rows.csv", "--trace", "out/trace"]
    with start([*NS3SCHED, *SMALL_RUN, "--policy", "mine.py:pick", *outputs], tmp_path) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        errors = process.communicate(timeout=50)[1]
    assert process.returncode == 128 + number
    assert "Traceback" not in errors and "error" not in errors
    assert not [path for path in tmp_path.glob("out/**/*") if path.is_file()]


def test_a_signal_waits_for_an_import_and_then_tidies_up_but_nohup_holds(tmp_path):
    (tmp_path / "signals_itself.py").write_text(
        "import signal\n"
        "for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGTERM): signal.raise_signal(number)\n"
        "print('imported')"
    )
    (tmp_path / "mine.py").write_text("def pick(o, m):\n    import signals_itself, time\n    time.sleep(60)")
    patient = "import ns3sched_command as command; command.PATIENCE_S = 50; exit(command.main())"
    arguments = [*SMALL_RUN, "--policy", "mine.py:pick", "--csv", "out/rows.csv"]
    with start([sys.executable, "-c", patient, *arguments], tmp_path, [signal.SIGHUP]) as process:
        assert process.communicate(timeout=50)[0] == "imported\n"
    assert process.returncode == 143
    assert not list((tmp_path / "out").iterdir())


def test_sigterm_has_a_handler_before_the_package_is_imported(tmp_path):
    """Process 1 of a container gets no signal that it has no handler for."""
    (tmp_path / "gymnasium.py").write_text(STALL + "stall()")
    with start(
        [sys.executable, "-c", "from ns3sched_command import main; exit(main())"], tmp_path
    ) as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert process.communicate(timeout=50)[1] == ""
    assert process.returncode == 143
