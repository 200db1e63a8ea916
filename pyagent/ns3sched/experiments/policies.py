"""Turn whatever a user calls a policy into something that ``Worlds.play`` can drive."""

import functools
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ns3sched.errors import UserError

if TYPE_CHECKING:
    from ns3sched.bridge.layout import Layout

Act = Callable[[np.ndarray, np.ndarray], Any]


@dataclass(frozen=True)
class Policy:
    """A policy under the name that results give it.

    :param act: the name of a scheduler inside the simulator, or a function of observations and masks
    :param source: what :func:`resolve_policy` rebuilds it from in any folder; None for a Python object
    """

    name: str
    act: str | Act
    source: str | None = None

    @property
    def in_simulator(self) -> bool:
        return isinstance(self.act, str)


def resolve_policies(policies: Any, layout: "Layout", *, own_simulator: bool = False) -> list[Policy]:
    """Resolve one policy, several, or a mapping from names to policies; None is every baseline.

    A repeated name gets a number, so that results and traces can tell the policies apart.
    """
    if policies is None:
        policies = layout.baselines
    if isinstance(policies, str) or callable(policies) or not isinstance(policies, Iterable):
        policies = [policies]
    named = policies.items() if isinstance(policies, Mapping) else ((None, policy) for policy in policies)
    resolved: dict[str, Policy] = {}
    for given_name, given in named:
        policy = resolve_policy(given, layout, own_simulator=own_simulator)
        name = stem = policy.name if given_name is None else str(given_name)
        repeat = 1
        while name in resolved:
            repeat += 1
            name = f"{stem}#{repeat}"
        resolved[name] = replace(policy, name=name)
    if not resolved:
        raise UserError("no policy to play: give at least one, or None for every baseline")
    return list(resolved.values())


def resolve_policy(policy: Any, layout: "Layout", *, own_simulator: bool = False) -> Policy:
    """Resolve a baseline, a TypeId, a training folder, ``FILE.py:NAME``, an SB3 model or a function.

    :param own_simulator: the simulator is the user's build, which may know schedulers of any name
    """
    if isinstance(policy, Policy):
        return policy
    if not isinstance(policy, str | os.PathLike):
        name = str(getattr(policy, "name", None) or getattr(policy, "__name__", type(policy).__name__))
        return Policy(name, _as_function(policy, name, layout))

    text = os.fspath(policy)
    if isinstance(policy, str) and text.partition("[")[0] in layout.baselines:
        return Policy(text, text, text)
    if text and Path(text).is_dir():
        from ns3sched.agents.trained import load_policy

        return Policy(text, load_policy(Path(text), layout), str(Path(text).resolve()))
    file, _, name = text.rpartition(":")
    if file.lower().endswith(".py"):
        return Policy(text, _load_function(Path(file), name, layout), f"{Path(file).resolve()}:{name}")
    if text.lower().endswith(".py"):
        raise UserError(f"policy {text}: name the function too, as in {text}:my_policy")
    if "::" in text or (own_simulator and text.partition("[")[0].isidentifier()):
        return Policy(text, text, text)
    raise UserError(
        f"unknown policy {text!r}: expected a baseline of {layout.model} ({', '.join(layout.baselines)}), "
        "a training folder or FILE.py:NAME"
    )


def _as_function(policy: Any, name: str, layout: "Layout") -> Act:
    if hasattr(policy, "policy_for"):
        return policy.policy_for(layout)
    if hasattr(policy, "predict"):
        return _model_function(policy, name, layout)
    if not callable(policy):
        raise UserError(f"policy {name} is neither a function nor a model with predict()")
    if "layout" in inspect.signature(policy).parameters:
        return functools.partial(policy, layout=layout)
    return policy


def _model_function(model: Any, name: str, layout: "Layout") -> Act:
    """The deterministic actions of a Stable-Baselines3 model, masked if it takes masks."""
    if hasattr(model, "observation_space") and hasattr(model, "action_space"):
        shape, actions = model.observation_space.shape, getattr(model.action_space, "n", None)
        if (shape, actions) != ((layout.size,), layout.actions):
            raise UserError(
                f"policy {name} was built for observations of shape {shape} and {actions} actions, "
                f"but this scenario has {(layout.size,)} and {layout.actions}"
            )
    if "action_masks" in inspect.signature(model.predict).parameters:
        return lambda observed, masks: model.predict(observed, action_masks=masks, deterministic=True)[0]
    return lambda observed, masks: model.predict(observed, deterministic=True)[0]


def _load_function(file: Path, name: str, layout: "Layout") -> Act:
    if not file.is_file():
        raise UserError(f"policy {file}:{name}: there is no file {file}")
    location = file.resolve()
    specification = importlib.util.spec_from_file_location(f"_ns3sched_policy_{file.stem}", location)
    assert specification is not None and specification.loader is not None
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    # As a script can, the file may import its neighbours.
    if str(location.parent) not in sys.path:
        sys.path.append(str(location.parent))
    with _blaming(file, name):
        # Not exec_module: its bytecode cache misses an edit of the same length within a second.
        exec(compile(location.read_bytes(), location, "exec"), vars(module))
    if not hasattr(module, name):
        raise UserError(f"{file} defines no {name!r}")
    return _blaming(file, name)(_as_function(getattr(module, name), f"{file}:{name}", layout))


@contextmanager
def _blaming(file: Path, name: str) -> Iterator[None]:
    """Report a failure in the user's file as their mistake, with its line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file.resolve())]
        place = f"{file}, line {lines[-1]}" if lines else f"{file}:{name}"
        raise UserError(f"{place}: {type(error).__name__}: {error}") from error
