"""Environments under heavy, parallel and mistaken use."""

import gc
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.error import ResetNeeded

import ns3sched
from ns3sched import SimulatorError, UserError

DOWNLINK = "ns3sched/Downlink-v0"
SHORT = {"packets": 5}
MEGABYTE = 2**20


def make():
    return gymnasium.make("ns3sched:" + DOWNLINK, overrides={"packets": 50})


def rollout(seed):
    with make() as env:
        return np.array([env.reset(seed=seed)[0], *(env.step(1)[0] for _ in range(10))])


def holdings():
    gc.collect()
    process = psutil.Process()
    return np.array([process.num_fds(), process.num_threads(), len(process.children(recursive=True))])


def run_alone(check, folder):
    """In the process that all tests share, memory and threads come and go for other reasons."""
    script = f"from {Path(__file__).stem} import {check.__name__} as check; check()"
    environment = os.environ | {"TMPDIR": str(folder)}
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, env=environment, check=True)


def test_100000_resets_leave_memory_flat(tmp_path):
    run_alone(reset_100000_times, tmp_path)


def test_200_environments_leave_nothing_behind(tmp_path):
    run_alone(open_200_environments, tmp_path)


def reset_100000_times():
    with closing(gymnasium.make_vec(DOWNLINK, 20, overrides=SHORT)) as envs:
        actions = np.ones(20, int)

        def play(rounds):
            for round_ in range(rounds):
                envs.reset(seed=round_ if round_ % 10 == 0 else None)
                for _ in range(8 if round_ % 7 == 0 else round_ % 2):  # to the end, one step, or none
                    envs.step(actions)
            return np.array([psutil.Process(pid).memory_info().rss for pid in (None, *envs.worlds.pids)])

        before, held = play(500), holdings()
        assert all((grown := play(5000) - before) < MEGABYTE), grown
        assert all(holdings() <= held)


def open_200_environments():
    def open_and_close(count):
        for index in range(count):
            env = make()
            env.reset()
            if index % 4:  # the others are forgotten
                env.close()
        del env
        return holdings(), psutil.Process().memory_info().rss

    held, memory = open_and_close(10)
    held_after, memory_after = open_and_close(200)
    # The kernel counts the last environment's threads for a moment after they were joined.
    assert all(held_after - held <= (0, 4, 0)), (held, held_after)
    assert memory_after - memory < 4 * MEGABYTE, (memory, memory_after)
    assert not list(Path(tempfile.gettempdir()).iterdir())


def test_environments_in_threads_play_what_they_play_alone():
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_array_equal(list(pool.map(rollout, range(8))), list(map(rollout, range(8))))


def test_environments_work_under_subprocvecenv_beside_one_in_the_parent():
    from stable_baselines3.common.vec_env import SubprocVecEnv

    with make() as own, closing(SubprocVecEnv([make] * 2, "fork")) as envs:
        own.reset(seed=3)
        envs.seed(3)
        observations = np.array([envs.reset(), *(envs.step(np.ones(2, int))[0] for _ in range(10))])
        np.testing.assert_array_equal(own.step(1)[0], observations[1, 0])
    np.testing.assert_array_equal(observations.swapaxes(0, 1), [rollout(3), rollout(4)])


def test_an_environment_used_across_a_fork_says_so():
    with make() as env:
        env.reset(seed=0)
        if (child := os.fork()) == 0:
            try:
                env.step(0)
            except SimulatorError as error:
                env.close()
                os._exit(0 if "fork" in str(error) else 1)
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
        np.testing.assert_array_equal(env.step(1)[0], rollout(0)[1])


def test_mistakes_leave_a_single_environment_as_it_was():
    with make() as wrapped:
        env = wrapped.unwrapped
        with pytest.raises(ResetNeeded):
            env.step(0)
        env.reset(seed=0)
        for action in (-1, 41, 2**70, 1.0, np.nan, None, "1", [1], np.ones(2, int), np.ones((1, 1), int)):
            with pytest.raises(UserError, match="action"):
                env.step(action)
        for mistake in ({"seed": -1}, {"seed": 1.5}, {"options": {"episode": -1}}, {"options": {"epoch": 1}}):
            with pytest.raises(UserError):
                env.reset(**mistake)
        np.testing.assert_array_equal(env.step(np.array(1))[0], rollout(0)[1])
        while not env.step(1)[2]:
            pass
        with pytest.raises(ResetNeeded):
            env.step(0)
        np.testing.assert_array_equal(env.reset(seed=0)[0], rollout(0)[0])
    for use in (env.reset, lambda: env.step(0)):
        with pytest.raises(SimulatorError, match="closed"):
            use()


@pytest.mark.parametrize("library", ["gymnasium", "sb3"])
def test_mistakes_leave_a_vector_environment_as_it_was(library):
    options = {"overrides": {"packets": 50}, "processes": 2}
    if library == "sb3":
        envs = ns3sched.make_sb3_env("downlink-busy", 2, seed=0, **options)
    else:
        envs = gymnasium.make_vec(DOWNLINK, 2, **options)
    with closing(envs):
        with pytest.raises((ResetNeeded, UserError), match="reset"):
            envs.step([0, 0])
        envs.reset() if library == "sb3" else envs.reset(seed=0)
        for actions in (
            1,
            [1],
            [1, 1, 1],
            [[1], [1]],
            [1, [1]],
            [1, -1],
            [1, 41],
            [1, 2**32],
            [1.0, 1.0],
            None,
        ):
            with pytest.raises(UserError, match="action"):
                envs.step(actions)
        np.testing.assert_array_equal(envs.step([1, 1])[0][0], rollout(0)[1])


def test_steps_out_of_turn_raise_instead_of_hanging():
    with closing(ns3sched.make_sb3_env("downlink-busy", 2, seed=0)) as envs:
        envs.reset()
        with pytest.raises(UserError, match="no step to wait for"):
            envs.step_wait()
        envs.step_async(np.ones(2, int))
        with pytest.raises(UserError, match="under way"):
            envs.step_async(np.ones(2, int))
        observations = envs.reset()
        envs.first_episode = 2
        np.testing.assert_array_equal(observations, envs.reset())


def test_starting_simulators_leaves_the_agents_own_scheduling_alone():
    before = os.sched_getscheduler(0), os.sched_getaffinity(0)
    with closing(gymnasium.make_vec(DOWNLINK, len(before[1]), processes=len(before[1]))):
        assert (os.sched_getscheduler(0), os.sched_getaffinity(0)) == before
