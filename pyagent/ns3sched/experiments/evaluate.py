"""Play several policies on the same episodes and compare them."""

import importlib
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

lazy import polars as pl

from ns3sched.bridge.batch import Batch
from ns3sched.bridge.worlds import MAX_EPISODES, MOST_STACK_WORLDS, Worlds, check_whole_number
from ns3sched.cores import usable_cores
from ns3sched.errors import UserError
from ns3sched.experiments.comparison import compare
from ns3sched.experiments.episode_file import episode_columns, episode_file, refuse_existing
from ns3sched.experiments.played import Played
from ns3sched.experiments.policies import Policy, resolve_policies
from ns3sched.experiments.recordings import distinct_episodes, shared_recordings
from ns3sched.experiments.tuning import all_tuned
from ns3sched.progress import progress_bar
from ns3sched.scenario import Scenario, ScenarioSource, load_scenario
lazy from ns3sched.traces.writer import TraceWriter

Pool = Literal["train", "test"]

DEFAULT_EPISODES = 100
# A policy in Python costs a round trip a step, which this many worlds share.
FUNCTION_WORLDS = 512
NUMBERS_A_STEP = 2**19
# Chosen before the scenario's size is known, so few enough for the largest.
ATTACHED_WORLDS = 128


def evaluate(
    scenario: ScenarioSource, policies: Any = None, *, per_episode: bool = False, **options: Any
) -> pl.DataFrame:
    """``ns3sched run`` for Python: a Polars dataframe with a row for each policy, in the order given.

    :param policies: baselines' names, training folders, ``"FILE.py:NAME"``, Stable-Baselines3 models or
        functions of (observations, masks): one, a list, or a mapping from names. None is every baseline.
    :param per_episode: give a row for each policy and episode instead
    :param options: ``episodes``, ``seed``, ``overrides`` and the other keywords of :func:`play_policies`
    """

    played = play_policies(scenario, policies, **options)
    if per_episode:
        return pl.concat(
            pl.DataFrame(
                {name: column.copy() for name, column in episode_columns(each.rows, each.classes).items()}
            ).select(pl.lit(each.policy).alias("policy"), pl.all())
            for each in played
        )
    figures = {"name": pl.String, "offered": pl.Int64, "missed": pl.Int64, "target_met": pl.Boolean}
    figures |= dict.fromkeys(("weight", "target", "miss_rate", "satisfied_users"), pl.Float64)
    classes = pl.List(pl.Struct({**figures, "miss_rate_ci95": pl.List(pl.Float64)}))
    return pl.DataFrame(compare([each.score() for each in played]), schema_overrides={"classes": classes})


def play_policies(
    scenario: ScenarioSource,
    policies: Any = None,
    *,
    episodes: int = DEFAULT_EPISODES,
    seed: int = 0,
    pool: Pool = "test",
    overrides: Mapping[str, Any] | None = None,
    stack: str | None = None,
    worlds: int | None = None,
    csv: str | os.PathLike[str] | None = None,
    trace: str | os.PathLike[str] | None = None,
    pcap: bool = False,
    tune: bool = False,
    progress: bool = True,
    **worlds_options: Any,
) -> Iterator[Played]:
    """Yield each policy's episodes in turn. The files are complete once the iterator is exhausted.

    :param overrides: scenario values by dotted key
    :param stack: "lte" plays a cell on ns-3's LTE
    :param worlds: episodes played side by side, which changes the speed alone
    :param csv: a new file, for a row for each policy and episode
    :param trace: a new folder, for the packet, channel and decision tables
    :param pcap: add packet captures to the trace
    :param tune: first tune the baselines' attributes, on the training pool
    :param worlds_options: ``simulator``, ``address``, ``timeout`` and ``processes``, as for ``Worlds``
    """
    episodes = check_whole_number("episodes", episodes, 1, MAX_EPISODES)
    if worlds is not None:
        worlds = check_whole_number("worlds", worlds, 1, MAX_EPISODES)
    if pcap and trace is None:
        raise UserError("packet captures go in the trace folder: --pcap needs --trace DIR")
    if csv is not None:
        refuse_existing(Path(csv))

    scenario = load_scenario(scenario, overrides, stack=stack)
    with ExitStack() as opened:
        simulators = _Simulators(opened, scenario, episodes, worlds, worlds_options)
        first = simulators.for_baselines
        own_simulator = any(worlds_options.get(key) is not None for key in ("simulator", "address"))
        resolved = resolve_policies(policies, first.layout, own_simulator=own_simulator)
        # Find a mistake in the last policy before the first has played for an hour.
        for policy in resolved:
            if pool == "test" and first.scenario.recordings:
                _require_held_out(policy, first.scenario)
            if not callable(policy.act):
                first.start(seed, pool, episodes=0, baseline=policy.act)

        if tune:
            tuner = first
            if scenario.stack:
                fast = _Simulators(opened, scenario.on_fast_model(), MAX_EPISODES, None, worlds_options)
                tuner = fast.for_baselines
            resolved = _tuned(resolved, tuner, seed, progress=progress)
        # The intervals need SciPy, which can load while the simulators play.
        opened.enter_context(ThreadPoolExecutor(1)).submit(importlib.import_module, "scipy.special")

        writer = None
        if trace is not None:
            writer = TraceWriter(
                trace,
                first.scenario,
                first.layout,
                seed,
                pool,
                sources={policy.name: policy.source for policy in resolved},
                simulator=worlds_options.get("simulator"),
            )
            opened.enter_context(writer)
        write_rows = opened.enter_context(episode_file(csv)) if csv is not None else None
        packets = len(resolved) * episodes * first.layout.packets
        bar = opened.enter_context(progress_bar("", packets, "packets", show=progress))

        for policy in resolved:
            bar.set_description(policy.name, refresh=False)
            played = Played.begin(
                policy.name, first.layout, episodes, distinct_episodes(first.scenario, pool)
            )
            player = first if policy.in_simulator else simulators.for_functions
            prefix = writer.pcap_prefix(policy.name) if writer and pcap else ""
            options = {"episodes": episodes, "trace": writer is not None, "pcap_prefix": prefix}
            for batch in _batches(player, policy, seed, pool, options):
                if writer:
                    writer.write(policy.name, batch)
                played.add(batch)
                # Long episodes, and hundreds that finish at about the same time, show in their packets.
                bar.update(int(batch.settled.sum()))
            if write_rows:
                write_rows(policy.name, played.rows, played.classes)
            yield played


def _tuned(policies: list[Policy], worlds: Worlds, seed: int, *, progress: bool) -> list[Policy]:
    """A baseline that goes by its own name gets that of its tuned form, from which it can be played again."""
    baselines = [policy.act for policy in policies if isinstance(policy.act, str)]
    forms = all_tuned(worlds, baselines, seed, progress=progress)
    result: list[Policy] = []
    for policy in policies:
        if isinstance(policy.act, str) and (act := forms[policy.act]) != policy.act:
            free = policy.name == policy.act and all(each.name != act for each in [*policies, *result])
            policy = Policy(act if free else policy.name, act, act)
        result.append(policy)
    return result


def _require_held_out(policy: Policy, scenario: Scenario) -> None:
    for trained_on, trained_pool in policy.trained_on():
        for key in shared_recordings(trained_on, scenario, trained_pool):
            raise UserError(
                f"policy {policy.name} was trained on records of {scenario.recordings[key].name} ({key}) "
                "that the test pool plays too. Train and test with the same held_out above 0 and without "
                'trace_start = "first", or score it on what it has seen with --pool train'
            )


def _batches(
    worlds: Worlds, policy: Policy, seed: int, pool: Pool, options: dict[str, Any]
) -> Iterator[Batch]:
    try:
        yield from worlds.play(policy.act, seed, pool, **options)
    except UserError as error:
        raise UserError(f"policy {policy.name}: {error}") from error


class _Simulators:
    """A run's worlds: one a core for the simulator's policies and many for functions, or one set for both."""

    def __init__(
        self, opened: ExitStack, scenario: Scenario, episodes: int, count: int | None, options: dict[str, Any]
    ) -> None:
        self._open = lambda count, **more: opened.enter_context(
            Worlds(scenario, min(count, episodes), **options | more)
        )
        # A simulator that the user started connects only once.
        attached, cores = options.get("address") is not None, options.get("processes") or usable_cores()
        if scenario.stack:
            count = count or (1 if attached else min(cores, MOST_STACK_WORLDS))
        self._shared = count is not None or attached
        self.for_baselines: Worlds = self._open(
            count or (ATTACHED_WORLDS if attached else cores), processes=cores
        )

    @cached_property
    def for_functions(self) -> Worlds:
        if self._shared:
            return self.for_baselines
        layout = self.for_baselines.layout
        numbers = max([layout.size + layout.actions, *(values.size for values in layout.constants.values())])
        return self._open(
            max(1, min(FUNCTION_WORLDS, NUMBERS_A_STEP // numbers, self.for_baselines.most_worlds))
        )
