"""`ns3sched sim` under a plain ns3-gym agent: a bare REP socket, and upstream's recorded frames."""

import contextlib
import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import zmq
from google.protobuf.unknown_fields import UnknownFieldSet

from ns3sched.bridge import messages

ACK, STOP = bytes.fromhex("0801"), bytes.fromhex("1001")


@contextlib.contextmanager
def simulator(scenario, *options):
    with zmq.Context() as context, context.socket(zmq.REP) as socket:
        socket.rcvtimeo, socket.linger = 30_000, 0
        port = socket.bind_to_random_port("tcp://127.0.0.1")
        command = [sys.executable, "-m", "ns3sched", "sim", scenario, f"--openGymPort={port}", *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield socket, process
            finally:
                process.kill()


def receive(socket, message_class):
    message = message_class.FromString(socket.recv())
    assert len(UnknownFieldSet(message)) == 0
    return message


def unpack(packed, message_class):
    assert packed.type_url == f"type.googleapis.com/ns3opengym.{message_class.DESCRIPTOR.name}"
    return message_class.FromString(packed.value)


def act(action):
    message = messages.EnvActMsg()
    message.actData.type = messages.Discrete
    message.actData.data.Pack(messages.DiscreteDataContainer(data=action))
    return message.SerializeToString()


@pytest.mark.parametrize(("name", "scenario"), [("Downlink", "downlink-busy"), ("Streams", "streams-busy")])
def test_a_plain_agent_gets_the_environments_episode(name, scenario):
    env = gymnasium.make(f"ns3sched/{name}-v0", scenario=scenario, overrides={"packets": 20})
    with env, simulator(scenario, "--simSeed=4", "--set", "packets=20") as (socket, process):
        init = receive(socket, messages.SimInitMsg)
        assert (init.simProcessId, init.wafShellProcessId) == (process.pid, 0)
        assert tuple(unpack(init.obsSpace.space, messages.BoxSpace).shape) == env.observation_space.shape
        assert unpack(init.actSpace.space, messages.DiscreteSpace).n == env.action_space.n
        socket.send(ACK)

        (observation, info), reward, over = env.reset(seed=4), 0, False
        while True:
            state = receive(socket, messages.EnvStateMsg)
            assert np.array_equal(
                unpack(state.obsData.data, messages.BoxDataContainer).floatData, observation
            )
            assert (state.reward, state.isGameOver) == (reward, over)
            for key in info.keys() - {"outcomes"}:
                assert np.array_equal(json.loads(state.info)[key], info[key])
            if over:
                break
            socket.send(act(2))
            observation, reward, over, _, info = env.step(2)
        assert state.reason == state.GameOver
        socket.send(STOP)
        assert process.wait(60) == 0


@pytest.mark.parametrize("name", ["discrete", "end-agent-stop", "end-stop-in-ack"])
def test_upstreams_recorded_agents_can_drive_it(shared, name):
    frames = json.loads((shared / f"ns3gym-wire/{name}.json").read_text())["frames"]
    answers = [frame for frame in frames if frame["from"] == "agent"]
    with simulator("downlink-busy") as (socket, process):
        for turn, answer in enumerate(answers):
            message = receive(socket, messages.EnvStateMsg if turn else messages.SimInitMsg)
            assert not turn or not message.isGameOver
            socket.send(bytes.fromhex(answer["hex"]))
        assert process.wait(60) == 0


def test_past_game_over_the_simulation_ends():
    with simulator("downlink-busy", "--set", "packets=1") as (socket, process):
        socket.recv()
        socket.send(ACK)
        reasons = []
        while len(reasons) < 2:
            state = receive(socket, messages.EnvStateMsg)
            reasons += [state.reason] * state.isGameOver
            socket.send(act(1))
        assert reasons == [state.GameOver, state.SimulationEnd]
        assert process.wait(60) == 0


def test_an_absent_action_waits_and_one_outside_the_space_ends_it_with_the_reason():
    with simulator("downlink-busy") as (socket, process):
        for answer in (ACK, b"", act(41)):
            socket.recv()
            socket.send(answer)
        assert process.wait(60) == 1
        assert "from 0 to 40, not 41" in process.stderr.read()
