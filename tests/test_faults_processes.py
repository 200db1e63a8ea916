"""One side dies, stalls or is interrupted, and the other neither hangs nor lingers."""

import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest

from ns3sched import SimulatorError, SimulatorTimeout
from ns3sched.bridge.native import find_simulator

DOWNLINK = "ns3sched/Downlink-v0"

# Its simulator is started by a thread that has ended, under a script, and the agent has a forked child.
AGENT = """
import gymnasium, ns3sched, os, sys, threading, time
envs = []
make = lambda: envs.append(gymnasium.make("ns3sched/Downlink-v0", simulator=sys.argv[1]))
thread = threading.Thread(target=make)
thread.start()
thread.join()
envs[0].reset()
child = os.fork()
if child == 0:
    time.sleep(600)
    os._exit(0)
print(child, flush=True)
sys.stdin.read()
"""


def survivors(processes):
    """Those that still run a minute from now. Zombies are init's to reap."""

    def runs(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 60
    while (processes := list(filter(runs, processes))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return processes


def first_observation(episode):
    with gymnasium.make(DOWNLINK) as env:
        return env.reset(seed=1, options={"episode": episode})[0]


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGSEGV])
def test_a_dead_simulator_raises_and_a_reset_goes_on_with_the_next_episode(death):
    with gymnasium.make(DOWNLINK) as env:
        env.reset(seed=1)
        env.reset()
        os.kill(env.unwrapped.worlds.pids[0], death)
        with pytest.raises(SimulatorError, match=f"killed by signal {death.value}"):
            env.step(0)
        with pytest.raises(SimulatorError, match=r"call reset\(\)"):
            env.step(0)
        np.testing.assert_array_equal(env.reset()[0], first_observation(2))


def test_one_dead_simulator_of_two_loses_no_world_its_place():
    def play_on(kill):
        envs = gymnasium.make_vec(DOWNLINK, 4, processes=2, overrides={"packets": 3})
        envs.reset(seed=1)
        for _ in range(25):
            envs.step(np.arange(4))
        if kill:
            os.kill(envs.worlds.pids[1], signal.SIGKILL)
            with pytest.raises(SimulatorError, match="signal 9"):
                envs.reset()
        observations = envs.reset()[0] if kill else (envs.reset(), envs.reset())[1][0]
        envs.close()
        return observations

    np.testing.assert_array_equal(play_on(kill=True), play_on(kill=False))


def test_a_silent_simulator_times_out_but_a_slow_agent_does_not():
    def stall_both(timeout):
        with gymnasium.make(DOWNLINK, timeout=timeout) as env:
            env.reset(seed=1)
            time.sleep(1.5 * timeout)
            env.step(0)
            stalled = psutil.Process(env.unwrapped.worlds.pids[0])
            stalled.suspend()
            with pytest.raises(SimulatorTimeout, match=f"timeout of {timeout} s"):
                env.step(0)
        assert not stalled.is_running()

    try:
        stall_both(0.5)
    except SimulatorTimeout:  # A busy machine can hold up a sound simulator for that long.
        stall_both(10)


def interrupt_when_receiving(thread):
    while not any(
        (frame.name, Path(frame.filename).name) == ("receive", "connection.py")
        for frame in traceback.extract_stack(sys._current_frames()[thread])
    ):
        time.sleep(0.01)
    signal.pthread_kill(thread, signal.SIGINT)


def test_ctrl_c_in_a_step_never_lets_a_stale_reply_through():
    with gymnasium.make(DOWNLINK) as env:
        env.reset(seed=1)
        psutil.Process(env.unwrapped.worlds.pids[0]).suspend()
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt_when_receiving, args=[threading.get_ident()], daemon=True).start()
        try:
            with pytest.raises(KeyboardInterrupt):
                env.step(0)
        finally:
            signal.signal(signal.SIGINT, previous)
        with pytest.raises(SimulatorError, match="interrupted"):
            env.step(0)
        np.testing.assert_array_equal(env.reset()[0], first_observation(1))


def test_a_missing_or_broken_simulator_is_named(tmp_path):
    with pytest.raises(SimulatorError, match="absent is missing"):
        gymnasium.make(DOWNLINK, simulator=tmp_path / "absent")
    broken = tmp_path / "broken"
    broken.write_text("#!/bin/sh\necho no licence >&2; exit 3\n")
    broken.chmod(0o755)
    with pytest.raises(SimulatorError, match=r"status 3\. Its last output:\nno licence"):
        gymnasium.make(DOWNLINK, simulator=broken)


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_simulator_outlives_its_agent(ending, tmp_path):
    wrapper, temporary = tmp_path / "wrapper", tmp_path / "temporary"
    wrapper.write_text(f'#!/bin/sh\nsleep 600 &\n"{find_simulator()}" "$@"\n')
    wrapper.chmod(0o755)
    temporary.mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", AGENT, wrapper],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"TMPDIR": str(temporary)},
    ) as agent:
        forked = psutil.Process(int(agent.stdout.readline()))
        started = set(psutil.Process(agent.pid).children(recursive=True)) - {forked}
        assert len(started) == 4  # the guard, the wrapper, its sleep and the simulator
        if ending:
            agent.send_signal(ending)
    try:
        assert not survivors(started)
        assert not list(temporary.iterdir())
    finally:
        forked.kill()


def test_an_agent_killed_before_its_simulator_connects_leaves_no_socket(tmp_path):
    script = (
        "from ns3sched.bridge.connection import Connection\n"
        "connection = Connection(lambda _: ['sleep', '600']); print(connection.pid, flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as agent:
        simulator = psutil.Process(int(agent.stdout.readline()))
        agent.kill()
    assert not survivors([simulator])
    assert not list(tmp_path.glob("ns3sched-*"))


def test_a_simulator_that_the_user_started_ends_with_its_agent(tmp_path):
    address = f"ipc://{tmp_path}/s"
    script = (
        f"import gymnasium, ns3sched; env = gymnasium.make({DOWNLINK!r}, address={address!r})\n"
        "print(flush=True); input()"
    )
    with (
        subprocess.Popen(
            [find_simulator(), f"--agent={address}"], stderr=subprocess.PIPE, text=True
        ) as simulator,
        subprocess.Popen(
            [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as agent,
    ):
        agent.stdout.readline()
        agent.kill()
        assert "the agent has hung up" in simulator.communicate(timeout=60)[1]
