"""Turn whatever a user calls a policy into something that ``Worlds.play`` can drive."""

import functools
import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ns3sched.bridge.layout import Layout
from ns3sched.bridge.worlds import Trained
from ns3sched.errors import UserError
from ns3sched.native_policy import is_built_in
from ns3sched.scenario import Scenario
from ns3sched.user_code import blaming, load_from_file
lazy from ns3sched.agents.trained import load_policy
lazy from ns3sched.experiments import sb3_models
lazy from ns3sched.training.folder import TrainingFolder

Act = Callable[..., Any]

_WITH_NETWORK = re.compile(r"(?P<folder>.+)\[network=(?P<network>.+)\]")
_TRAINED_SCHEDULER = re.compile(r"ns3::TrainedScheduler\[(.*\|)?Folder=(?P<folder>[^|]+).*\]")


@dataclass(frozen=True)
class Policy:
    """A policy under the name that results give it.

    :param act: a scheduler's name or an agent, for the simulator to play, or a function for Python
    :param source: what :func:`resolve_policy` rebuilds it from in any folder; None for a Python object
    :param trained_on: gives each scenario and pool that it is known to have learnt from
    """

    name: str
    act: str | Trained | Act
    source: str | None = None
    trained_on: Callable[[], list[tuple[Scenario, str]]] = list

    @property
    def in_simulator(self) -> bool:
        return not callable(self.act)


def resolve_policies(policies: Any, layout: Layout, *, own_simulator: bool = False) -> list[Policy]:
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


def resolve_policy(policy: Any, layout: Layout, *, own_simulator: bool = False) -> Policy:
    """Resolve a baseline, a TypeId, a training folder, ``FILE.py:NAME``, an SB3 model or a function.

    :param own_simulator: the simulator is the user's build, which may know schedulers of any name
    """
    if isinstance(policy, Policy):
        return policy
    if not isinstance(policy, str | os.PathLike):
        name = str(getattr(policy, "name", None) or getattr(policy, "__name__", type(policy).__name__))
        return _from_object(policy, name, layout)

    text = os.fspath(policy)
    if isinstance(policy, str) and text.partition("[")[0] in layout.baselines:
        return Policy(text, text, text)
    if text and Path(text).is_dir():
        return _from_folder(text, Path(text), layout)
    if match := _WITH_NETWORK.fullmatch(text):
        return _from_folder(text, Path(match["folder"]), layout, match["network"])
    # An attached simulator may have the folder where this process has none.
    if (match := _TRAINED_SCHEDULER.fullmatch(text)) and Path(match["folder"]).is_dir():
        path = Path(match["folder"]).resolve()
        source = f"{text[: match.start('folder')]}{path}{text[match.end('folder') :]}"
        return replace(_from_folder(text, path, layout), act=text, source=source)
    file, _, name = text.rpartition(":")
    if file.lower().endswith(".py"):
        loaded = _from_object(load_from_file(Path(file), name), text, layout)
        act = blaming(Path(file), name)(loaded.act) if callable(loaded.act) else loaded.act
        return replace(loaded, act=act, source=f"{Path(file).resolve()}:{name}")
    if text.lower().endswith(".py"):
        raise UserError(f"policy {text}: name the function too, as in {text}:my_policy")
    if "::" in text or (own_simulator and text.partition("[")[0].isidentifier()):
        return Policy(text, text, text)
    raise UserError(
        f"unknown policy {text!r}: expected a baseline of {layout.model} ({', '.join(layout.baselines)}), "
        "a training folder or FILE.py:NAME"
    )


def _from_folder(name: str, path: Path, layout: Layout, network: str | None = None) -> Policy:

    folder, source = TrainingFolder(path), str(path.resolve())
    act: Trained | Act
    if network is None and _plays_in_simulator(folder.manifest()):
        act = Trained(name, folder.manifest_path.read_bytes(), folder.checkpoint_bytes())
        folder.warn_if_unfinished()
    else:
        act = load_policy(path, layout, network)
    if network is not None:
        source += f"[network={Path(network).resolve() if '.py:' in network.lower() else network}]"
    return Policy(name, act, source, lambda: [(folder.scenario(), "train")])


def _plays_in_simulator(manifest: Mapping[str, Any]) -> bool:
    return is_built_in(manifest["model"], manifest["settings"]["network"])


def _from_object(policy: Any, name: str, layout: Layout) -> Policy:
    if hasattr(policy, "predict"):
        act: Trained | Act
        if not hasattr(policy, "policy_for"):
            act = sb3_models.model_function(policy, name, layout)
        elif _plays_in_simulator(policy.describe()):
            act = Trained(name, *policy.files())
        else:
            act = policy.policy_for(layout)
        return Policy(name, act, trained_on=lambda: sb3_models.trained_on(policy))
    if not callable(policy):
        raise UserError(f"policy {name} is neither a function nor a model with predict()")
    if "layout" in inspect.signature(policy).parameters:
        policy = functools.partial(policy, layout=layout)
    return Policy(name, policy)
