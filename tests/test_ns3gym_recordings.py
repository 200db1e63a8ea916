"""Ns3GymEnv against conversations recorded from upstream ns3-gym, replayed over a real socket."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.json_format import MessageToDict
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from ns3sched import Ns3GymEnv
from ns3sched.bridge import messages
from ns3sched.errors import UserError

pytestmark = pytest.mark.filterwarnings("ignore:the simulator's observations leave")

REPLAY = Path(__file__).with_name("replay_frames.py")
INDEX = spaces.Discrete(7)
PAIR = spaces.Box(-10, 10, (2,), np.float32)
INTEGERS = spaces.Box(-9, 9, (2,), np.int32)
COUNTS = spaces.Box(0, 9, (2,), np.uint32)
DEEP = spaces.Dict(k=INDEX, x=spaces.Box(-10, 10, (1,), np.float32))
QUEUES = spaces.Box(0, 10, (5,), np.uint32)

OBSERVATION_SPACES = {
    "box-double-action": spaces.Box(-10, 10, (3,), np.float64),
    "box-double": spaces.Box(-10, 10, (3,), np.float64),
    "box-float": spaces.Box(-10, 10, (3,), np.float32),
    "box-int": spaces.Box(-1000, 1000, (3,), np.int32),
    "box-multidim": spaces.Box(0, 100, (2, 3), np.float32),
    "box-noshape": spaces.Box(0, 100, (2, 3), np.float32),
    "box-uint": spaces.Box(0, 2**32 - 1, (3,), np.uint32),
    "box-vector-bounds": spaces.Box(-np.inf, np.inf, (3,), np.float32),
    "continue-after-game-over": INDEX,
    "dict-nested": spaces.Dict(inner=spaces.Dict(deep=DEEP, q=COUNTS), top=INDEX),
    "dict": spaces.Dict(Mid=COUNTS, alpha=PAIR, zeta=INDEX),
    "discrete": INDEX,
    "empty-action": INDEX,
    "end-agent-stop": INDEX,
    "end-game-over": INDEX,
    "end-simulation-end": INDEX,
    "end-stop-in-ack": INDEX,
    "example-interference-pattern": spaces.Box(0, 1, (4,), np.uint32),
    "example-linear-mesh": spaces.Box(0, 100, (5,), np.uint32),
    "example-opengym-2": spaces.Dict(myValue=spaces.Discrete(5), myVector=QUEUES),
    "example-opengym": QUEUES,
    "example-rl-tcp": spaces.Box(0, 10**9, (15,), np.uint32),
    "no-observation": spaces.Discrete(1),
    "tuple-nested": spaces.Tuple([INDEX, spaces.Tuple([INTEGERS, INDEX])]),
    "tuple": spaces.Tuple([INDEX, PAIR, INTEGERS]),
}


def recorded_value(container, space):
    """A container as the recording decodes it, in the space's structure."""
    if container is None:
        return np.int64(0)
    content = container["data"]
    if container["type"] == "Discrete":
        return np.int64(content.get("data", 0))
    if container["type"] == "Box":
        return np.array(content[f"{content['dtype'].lower()}Data"], space.dtype).reshape(space.shape)
    if container["type"] == "Tuple":
        return tuple(map(recorded_value, content["element"], space, strict=True))
    return {part["name"]: recorded_value(part, space[part["name"]]) for part in content["element"]}


def assert_same(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        for name, part in expected.items():
            assert_same(actual[name], part)
    elif isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_every_recording_is_replayed(shared):
    assert {path.stem for path in (shared / "ns3gym-wire").glob("*.json")} == OBSERVATION_SPACES.keys()


@pytest.mark.parametrize("name", OBSERVATION_SPACES)
def test_recording(name, shared, tmp_path):
    recording = json.loads((shared / "ns3gym-wire" / f"{name}.json").read_text())
    asked, answered = recording["frames"][::2], recording["frames"][1::2]
    (tmp_path / "frames").write_text(json.dumps([frame["hex"] for frame in asked]))
    command = [sys.executable, REPLAY, tmp_path / "frames", tmp_path / "log"]
    states = [frame["decoded"] for frame in asked[1:]]
    actions = []

    with Ns3GymEnv(command, timeout=20, double_actions=name == "box-double-action") as env:
        assert env.observation_space == OBSERVATION_SPACES[name]
        if states:
            observation, info = env.reset()
            assert_same(observation, recorded_value(states[0].get("obsData"), env.observation_space))
            assert info["info"] == states[0]["info"]
        for answer, state in zip(answered[1:], states[1:], strict=False):
            action = recorded_value(answer["decoded"].get("actData"), env.action_space)
            if name == "empty-action" and action == 99:
                with pytest.raises(UserError, match=r"not in Discrete\(7\)"):
                    env.step(action)
                action = np.int64(1)
            actions.append(action)
            observation, reward, terminated, truncated, info = env.step(action)
            assert_same(observation, recorded_value(state.get("obsData"), env.observation_space))
            assert (reward, info) == (state["reward"], {"info": state["info"]})
            assert terminated is (state["isGameOver"] and state["reason"] == "GameOver")
            assert truncated is (state["isGameOver"] and state["reason"] == "SimulationEnd")
            if state["isGameOver"]:
                with pytest.raises(ResetNeeded):
                    env.step(action)
                break

    sent = json.loads((tmp_path / "log").read_text())["answers"]
    assert sent[-1] == "1001"
    if recording["agent"] == "upstream Python client":
        assert sent == [frame["hex"] for frame in answered]
    for frame, action in zip(sent[1:-1], actions, strict=True):
        message = messages.EnvActMsg.FromString(bytes.fromhex(frame))
        decoded = MessageToDict(message, descriptor_pool=message.DESCRIPTOR.file.pool)
        if name != "box-double":  # sent as floats, as upstream's bytes have just shown
            assert_same(recorded_value(decoded["actData"], env.action_space), action)
