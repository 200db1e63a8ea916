"""Turn whatever a user calls a policy into something that ``Worlds.play`` can drive."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ns3sched.errors import UserError
from ns3sched.user_code import blaming, load_from_file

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
        act = _as_function(load_from_file(Path(file), name), text, layout)
        return Policy(text, blaming(Path(file), name)(act), f"{Path(file).resolve()}:{name}")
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
