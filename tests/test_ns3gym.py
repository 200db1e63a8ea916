"""Ns3GymEnv's seeds, endings, attaching and errors, with real processes on real sockets."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from ns3gym_frames import answer, greeting, state
from ns3sched import Ns3GymEnv
from ns3sched.bridge import messages
from ns3sched.errors import SimulatorError, SimulatorTimeout, UserError

REPLAY = Path(__file__).with_name("replay_frames.py")


COUNTING = [greeting(5, 3), state(1), state(2, reward=0.5), state(3, isGameOver=True)]
GRID = messages.BoxSpace(low=1, high=9, dtype=messages.UINT, shape=[2, 2])
PAIR = messages.BoxSpace(low=0, high=9, dtype=messages.FLOAT, shape=[2])


@pytest.fixture
def program(tmp_path):
    def command(frames):
        (tmp_path / "frames").write_text(json.dumps([frame.hex() for frame in frames]))
        return [sys.executable, str(REPLAY), str(tmp_path / "frames"), str(tmp_path / "log")]

    return command


@pytest.fixture
def runs(tmp_path):
    return lambda: [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]


@pytest.fixture
def port():
    """Held without listening, so that it is given to nobody else, and ZeroMQ can still bind it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def test_a_seed_reaches_the_program_and_fixes_the_seeds_after_it(program, runs):
    with Ns3GymEnv(program(COUNTING)) as env:
        seeds = [env.reset(seed=seed)[1]["sim_seed"] for seed in (None, 0, None, 0, None, 2**40)]
    assert [run["seed"] for run in runs()] == seeds
    assert seeds[1:3] == seeds[3:5]
    assert seeds[1] == 0
    assert seeds[2] not in (0, 1)
    assert seeds[5] < 2**32


def test_placeholders_reach_into_a_wrapper_script(program, runs):
    line = " ".join(program(COUNTING)) + " --openGymPort={port} --simSeed={seed}; true"
    with Ns3GymEnv(["sh", "-c", line]) as env:
        env.reset(seed=12)
    assert runs()[-1]["seed"] == 12


@pytest.mark.parametrize("option", ["--simSeed=3", "--openGymPort=5555"])
def test_an_option_that_would_be_overridden_is_refused(option):
    with pytest.raises(UserError, match=option.partition("=")[0]):
        Ns3GymEnv(["./program", option])


def test_bad_actions_are_refused_and_the_episode_goes_on(program):
    with Ns3GymEnv(program([greeting(5, GRID), state(1), state(2)])) as env:
        with pytest.raises(ResetNeeded):
            env.step(np.ones((2, 2)))
        env.reset()
        unsendable = (np.full((2, 2), value) for value in (-1, np.nan, np.inf, 2**32 + 1))
        for action in ([1, 1, 1], [1] * 5, [[1, 1], [1]], None, "a", *unsendable):
            with pytest.raises(UserError, match="is not in Box"):
                env.step(action)
        assert env.step([[1, 2], [3, 9]])[0] == 2


@pytest.mark.parametrize(
    ("declared", "space", "action", "sent"),
    [
        (GRID, None, np.float32([[1.4, 1.6], [-0.3, 8.9]]), np.uint32([1, 2, 0, 9])),
        (GRID, None, [0, 10, 70_000, 2**32 - 1], np.uint32([0, 10, 70_000, 2**32 - 1])),
        (GRID, spaces.Box(0, 9, (4,)), np.float32([1.4, 1.6, 3, 4]), np.uint32([1, 2, 3, 4])),
        (GRID, spaces.MultiDiscrete([9] * 5), [1, 2, 3, 4, 5], np.uint32([1, 2, 3, 4, 5])),
        (PAIR, spaces.Box(0, 9, (2,), np.int64), [1, 20], [1.0, 20.0]),
        (3, spaces.Box(0, 2, (1,)), np.float32([1.7]), 2),
        (3, spaces.Discrete(9), np.array(8), 8),
        ((3, 3), None, np.array([1, 2]), (1, 2)),
        (
            {"a": 3, "b": (PAIR,)},
            spaces.Dict(a=spaces.Box(0, 2), b=spaces.Tuple([spaces.MultiBinary(2)])),
            {"b": [[1, 0]], "a": [0.9]},
            {"a": 1, "b": ([1.0, 0.0],)},
        ),
        (None, None, None, None),
        (None, spaces.Discrete(4), 3, 3),
    ],
)
def test_an_action_is_sent_in_the_declared_type(program, runs, declared, space, action, sent):
    with Ns3GymEnv(program([greeting(5, declared), state(1), state(2)]), action_space=space) as env:
        env.reset()
        env.step(action)
    assert runs()[-1]["answers"][1] == answer(sent)


@pytest.mark.parametrize(
    ("declared", "space"),
    [
        (GRID, spaces.Box(0, 9, (3,))),
        (GRID, spaces.Tuple([spaces.Discrete(2)] * 4)),
        (3, spaces.Box(0, 2, (2,))),
        ({"a": 3, "b": 3}, spaces.Dict(a=spaces.Discrete(3))),
    ],
)
def test_an_action_space_that_would_crash_the_program_is_refused(program, declared, space):
    with pytest.raises(UserError, match="cannot fill"):
        Ns3GymEnv(program([greeting(5, declared), state(1)]), action_space=space)


def test_an_action_that_would_crash_the_program_is_refused(program):
    with Ns3GymEnv(program([greeting(5, {"a": 3, "b": (3, PAIR)}), state(1)])) as env:
        env.reset()
        part = (0, [1, 1])
        for action in (
            {"a": 0},
            {"a": 0, "b": (0,)},
            {"a": 0, "b": (0, [1, np.nan])},
            *({"a": index, "b": part} for index in (3, -1, 1.5, None)),
        ):
            with pytest.raises(UserError, match="is not in"):
                env.step(action)


@pytest.mark.filterwarnings("error:the simulator's observations")
@pytest.mark.parametrize(
    ("declared", "sent", "expected"),
    [
        (PAIR, [], [0, 0]),
        ({"a": 3, "b": PAIR}, {"a": 2}, {"a": 2, "b": [0, 0]}),
        ({"a": 3, "b": PAIR}, ([4, 5], 2), {"a": 2, "b": [4, 5]}),
        ((3, PAIR), None, (0, [0, 0])),
        (3, [2], 2),
        (0, 0, 0),
        (messages.BoxSpace(low=2, high=1, shape=[1]), [7], [7]),
    ],
)
def test_an_observation_takes_the_form_of_its_space(program, declared, sent, expected):
    with Ns3GymEnv(program([greeting(declared, 3), state(sent)])) as env:
        observation, _ = env.reset()
        assert observation in env.observation_space
    np.testing.assert_equal(observation, expected)


@pytest.mark.parametrize(
    ("declared", "sent"),
    [
        (GRID, [1, 2, 3]),
        (GRID, [1, 2, 3, 4.5]),
        (GRID, 1),
        (None, [1, 2]),
        ({"a": 3}, {"a": 1, "b": 2}),
        ({"a": PAIR, "b": PAIR}, ([1, 2], [3, 4])),
    ],
)
def test_an_observation_of_another_form_passes_as_it_came(program, declared, sent):
    with Ns3GymEnv(program([greeting(declared, 3), state(), state(sent)])) as env:
        env.reset()
        with pytest.warns(UserWarning, match="observation_space="):
            np.testing.assert_equal(env.step(0)[0], sent)


def test_the_spaces_follow_the_program_from_one_episode_to_the_next(program):
    with Ns3GymEnv(program(COUNTING)) as env:
        program([greeting(7, 4), state(6)])
        assert env.reset(seed=1)[0] == 6
        assert (env.observation_space, env.action_space) == (spaces.Discrete(7), spaces.Discrete(4))


def test_the_ports_of_one_program_are_played_by_a_thread_each(program, runs, port):
    def play(action, **keywords):
        with Ns3GymEnv(timeout=60, **keywords) as env:
            return [[env.reset()[0], env.step(action)[0], env.step(action)[0]] for _ in range(2)]

    command = [*program(COUNTING), "--openGymPort={port}", f"--openGymPort={port}"]
    with ThreadPoolExecutor() as pool:
        agents = pool.submit(play, 2, address=port), pool.submit(play, 1, command=command)
        assert [agent.result() for agent in agents] == [[[1, 2, 3]] * 2] * 2
    first, second = answer(1), answer(2)
    conversation = ["0801", first, "0801", second, first, second, "1001", "1001"]
    assert [run["answers"] for run in runs()] == [conversation] * 2


def test_a_program_that_ends_before_its_first_decision_ends_at_the_first_step(program):
    with Ns3GymEnv(program([greeting(5, 3), state(4, isGameOver=True, reward=2)])) as env:
        assert env.reset()[0] == 4
        assert env.step(0)[:4] == (4, 2, False, True)


def test_data_takes_the_dtype_of_its_space(program):
    with Ns3GymEnv(program([greeting(GRID, 3), state([1, 2, 3, 4]), state()])) as env:
        np.testing.assert_array_equal(env.reset()[0], np.uint32([[1, 2], [3, 4]]), strict=True)
        assert env.step(0)[0] in env.observation_space


def test_a_wrong_declaration_is_pointed_out_and_can_be_replaced(program):
    command = program([greeting(GRID, 3), state([1, 2, 3, 40])])
    with Ns3GymEnv(command) as env, pytest.warns(UserWarning, match="observations leave"):
        assert env.reset()[0].max() == 40
    with Ns3GymEnv(command, observation_space=spaces.Box(0, 50, (4,))) as env:
        assert env.reset()[0].tolist() == [1, 2, 3, 40]


@pytest.mark.parametrize(
    "frames",
    [
        [b"\xff\xff\xff"],
        [greeting(GRID, 3)[:-5]],
        [greeting(messages.BoxSpace(high=1, shape=[2**31, 2**31]), 3)],
        [greeting(GRID, 3), state([1, 2, 3, 4])[:-3]],
    ],
)
def test_a_malformed_message_is_an_error(program, frames):
    with pytest.raises(SimulatorError, match="the simulator"), Ns3GymEnv(program(frames)) as env:
        env.reset()


def test_a_reset_recovers_from_a_program_that_quit_in_mid_episode(program):
    with Ns3GymEnv(program(COUNTING[:2])) as env:
        env.reset()
        with pytest.raises(SimulatorError, match="exited with status 0"):
            env.step(0)
        with pytest.raises(ResetNeeded):
            env.step(0)
        assert env.reset()[0] == 1


def test_attaching_serves_one_program_after_another(program, port):
    line = " ".join(program(COUNTING)) + f" --openGymPort={port}"
    with (
        subprocess.Popen(["sh", "-c", f"{line} && {line}"]) as user,
        Ns3GymEnv(address=port, timeout=60) as env,
    ):
        for _ in range(2):
            assert env.reset()[0] == 1
            with pytest.warns(UserWarning, match="--simSeed"):
                assert env.reset(seed=1)[0] == 1
            assert [env.step(0)[:4] for _ in range(2)] == [(2, 0.5, False, False), (3, 0, False, True)]
    assert user.returncode == 0


def test_attaching_notices_a_killed_program(program, port):
    with (
        subprocess.Popen([*program(COUNTING), f"--openGymPort={port}"]) as user,
        Ns3GymEnv(address=port, timeout=60) as env,
    ):
        env.reset()
        user.kill()
        with pytest.raises(SimulatorError, match="hung up"):
            env.step(0)


def test_attaching_to_nobody_times_out(port):
    with pytest.raises(SimulatorTimeout, match=f"did not connect to tcp://127.0.0.1:{port}"):
        Ns3GymEnv(address=port, timeout=0.05)


def test_our_own_simulator_is_a_valid_ns3gym_program():
    command = [sys.executable, "-m", "ns3sched", "sim", "downlink-busy", "--set", "packets=20"]
    with Ns3GymEnv(command, timeout=60) as env:
        env.reset(seed=3)
        rewards, terminated = 0, False
        while not terminated:
            _, reward, terminated, truncated, info = env.step(0)
            rewards += reward
            assert not truncated
        assert rewards == -20
        assert "action_mask" in json.loads(info["info"])


@pytest.mark.filterwarnings("ignore:.*render modes")
def test_gymnasiums_checker_passes(program):
    with Ns3GymEnv(program(COUNTING)) as env:
        check_env(env)


def test_a_program_that_lingers_after_its_end_is_killed_with_a_warning(program, monkeypatch):
    monkeypatch.setattr("ns3sched.envs.ns3gym._FINISH_GRACE_S", 0.2)
    line = " ".join(program(COUNTING)) + " --openGymPort={port}; sleep 60"
    env = Ns3GymEnv(["sh", "-c", line])
    env.reset()
    assert [env.step(0)[3] for _ in range(2)] == [False, True]
    with pytest.warns(UserWarning, match=r"still running 0\.2 s after"):
        env.close()
