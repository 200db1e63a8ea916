"""A Gymnasium environment for any program that speaks the ns3-gym protocol."""

import os
import shlex
import warnings
from collections.abc import Sequence
from typing import Any

import gymnasium

from ns3sched.bridge import messages
from ns3sched.bridge.connection import Connection
from ns3sched.envs.ns3gym_actions import check_action_space, write_action
from ns3sched.envs.ns3gym_spaces import Undeclared, read_observation, read_space
from ns3sched.errors import UserError

_STOCK_PORT = 5555
_FREE_LOOPBACK_PORT = "tcp://127.0.0.1:*"
_SEED_LIMIT = 2**32  # stock programs read --simSeed into a uint32_t
# A program that is stopped exits at once. One whose time has run out first does the rest of its main().
_STOP_GRACE_S = 3.0
_FINISH_GRACE_S = 30.0
_ACKNOWLEDGE = b"\x08\x01"  # a SimInitAck with done set


class Ns3GymEnv(gymnasium.Env[Any, Any]):
    """Runs an ns3-gym program once for each episode, or attaches to one that the user starts.

    Game over is *terminated*, and the end of simulated time is *truncated*. ``info["info"]`` is the
    program's text, and a reset's ``info["sim_seed"]`` is the ``--simSeed`` that it was started with.

    :param command: the program and its arguments. ``--openGymPort`` and ``--simSeed`` are appended, unless
        the arguments place them with ``{port}`` and ``{seed}``. None attaches
    :param address: where to listen; by default a free loopback port, or port 5555 when attaching
    :param timeout: seconds that the program may stay silent; by default any
    :param cwd: the program's working folder
    :param show_output: copy the program's output to standard error
    :param observation_space: in place of the declared space, where that is wrong or lacks bounds
    :param action_space: the agent's own. Its actions are sent in the type that the program declares
    :param double_actions: send a DOUBLE box as doubles. ns3-gym's client sends floats, so programs written
        against it cast the action to a float container, and would get a null pointer
    """

    def __init__(
        self,
        command: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None,
        *,
        address: str | int | None = None,
        timeout: float | None = None,
        cwd: str | os.PathLike[str] | None = None,
        show_output: bool = False,
        observation_space: gymnasium.Space[Any] | None = None,
        action_space: gymnasium.Space[Any] | None = None,
        double_actions: bool = False,
    ) -> None:
        self._template = None if command is None else _command_template(command)
        if address is None:
            address = _STOCK_PORT if command is None else _FREE_LOOPBACK_PORT
        self._options: dict[str, Any] = {
            "address": address,
            "timeout": timeout,
            "cwd": cwd,
            "show_output": show_output,
        }
        self._finish_grace_s = timeout or _FINISH_GRACE_S
        self._double_actions = double_actions
        self._own_spaces = observation_space, action_space
        self._declared: object = None
        self._connection: Connection | None = None
        self._state: Any = None  # the latest EnvStateMsg of an episode that is not over
        self._unused = False  # the running program has had no action yet
        self._sim_seed: int | None = None
        try:
            # Only a running program can tell its spaces. It serves the first episode too, if the seed allows.
            self._greet(self._draw_seed())
        except BaseException:
            self.close()
            raise

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode with ``--simSeed=seed``, or else with the next seed that follows from it."""
        super().reset(seed=seed)
        attached = self._template is None
        if attached and seed is not None:
            warnings.warn(
                "the seed cannot reach an attached simulator: start it with --simSeed", stacklevel=2
            )
        reusable = self._unused and (attached or (seed is None and self._state is None))
        if not reusable:
            self._end_episode()
            self._greet(seed if seed is not None and seed < _SEED_LIMIT else self._draw_seed())
        self._unused = False
        observation = self._exchange(_ACKNOWLEDGE) if self._state is None else self._observe(self._state)
        self._unused = True
        if not self.observation_space.contains(observation):
            warnings.warn(
                f"the simulator's observations leave {self.observation_space}: widen observation_space=",
                stacklevel=2,
            )
        return observation, {"info": self._state.info} | ({} if attached else {"sim_seed": self._sim_seed})

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset() before step()")
        answer = messages.EnvActMsg()
        write_action(answer.actData, action, *self._action_spaces, doubles=self._double_actions)
        self._unused = False
        # A program may end before its first decision, which reset() has no way to say.
        ended_at_once = self._state.isGameOver
        observation = (
            self._observe(self._state) if ended_at_once else self._exchange(answer.SerializeToString())
        )
        state = self._state
        terminated = state.isGameOver and state.reason == messages.EnvStateMsg.GameOver
        truncated = state.isGameOver and not terminated
        if state.isGameOver:
            self._end_episode(self._finish_grace_s if truncated else _STOP_GRACE_S)
        return observation, state.reward, terminated, truncated, {"info": state.info}

    def close(self) -> None:
        self._end_episode()
        if self._connection:
            self._connection.close()
            self._connection = None

    def _draw_seed(self) -> int:
        # Not seed + 1: vector environments give that to the neighbour.
        return int(self.np_random.integers(1, _SEED_LIMIT))

    def _greet(self, sim_seed: int) -> None:
        """Start or await a program, and take its spaces. It is left waiting for the acknowledgement."""
        if (template := self._template) is not None:
            self.close()
            self._sim_seed = sim_seed
            self._connection = Connection(
                lambda endpoint: _fill(template, endpoint, sim_seed), **self._options
            )
        elif self._connection is None:
            self._connection = Connection(None, **self._options)
        greeting = messages.parse(messages.SimInitMsg, self._connection.receive())
        declared = read_space(greeting.obsSpace), read_space(greeting.actSpace)
        if declared != self._declared:  # otherwise the old ones stay, with their random generators
            self._take_spaces(*declared)
            self._declared = declared
        self._unused = True

    def _take_spaces(self, observations: gymnasium.Space[Any], actions: gymnasium.Space[Any]) -> None:
        own_observations, own_actions = self._own_spaces
        self.observation_space = observations if own_observations is None else own_observations
        self.action_space = actions if own_actions is None else own_actions
        sent = self.action_space if isinstance(actions, Undeclared) else actions
        check_action_space(self.action_space, sent)
        self._action_spaces = self.action_space, sent

    def _exchange(self, answer: bytes) -> Any:
        """Answer, and return the next observation. After any failure, only a reset can go on."""
        assert self._connection is not None
        self._state = None
        self._connection.send(answer)
        state = messages.parse(messages.EnvStateMsg, self._connection.receive())
        observation = self._observe(state)
        self._state = state
        return observation

    def _observe(self, state: Any) -> Any:
        return read_observation(state.obsData, self.observation_space)

    def _end_episode(self, grace_s: float = _STOP_GRACE_S) -> None:
        self._state, self._unused = None, False
        if self._connection:
            self._connection.dismiss(grace_s)


def _command_template(command: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]) -> list[str]:
    if isinstance(command, str):
        command = shlex.split(command)
    words = (
        [os.fspath(command)] if isinstance(command, os.PathLike) else [os.fspath(word) for word in command]
    )
    if not words:
        raise UserError("the simulator's command is empty")
    if any("{port}" in word for word in words):
        return words
    for option, remedy in (("--openGymPort", "address="), ("--simSeed", "reset(seed=...)")):
        if any(f"{option}=" in word for word in words):
            raise UserError(f"Ns3GymEnv sets {option} itself: use {remedy}, or place {{port}} in the command")
    return [*words, "--openGymPort={port}", "--simSeed={seed}"]


def _fill(template: list[str], endpoint: str, sim_seed: int) -> list[str]:
    port = endpoint.rpartition(":")[2]
    return [word.replace("{port}", port).replace("{seed}", str(sim_seed)) for word in template]
