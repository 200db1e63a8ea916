"""Why a packet on a stream missed, and which other actions might have saved it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ns3sched.analysis.causes import OVERFLOW, Cause, Clock
from ns3sched.bridge.batch import Wait
from ns3sched.models.plain import analysis as plain
from ns3sched.models.plain.analysis import Packet, Strip
from ns3sched.traces.tables import PolicyTables, one

NO_CHANCE, SERVED_OTHERS, LET_PASS = range(3)


class Analysis(plain.Analysis):
    """A packet needs enough bits from its stream during its life."""

    link_kind = "stream"
    causes = (
        Cause(
            "no_chance",
            "Alone on its stream, at the highest rate out of outage in every slot of its life, "
            "it would still have expired.",
        ),
        Cause(
            "served_others",
            "The bits that the chosen splits gave its stream during its life would have carried it, "
            "but the packets ahead of it took too many of them.",
        ),
        Cause(
            "let_pass",
            "The channel could have carried it, but the chosen splits gave its stream fewer bits than "
            "its size, through low rates or outage.",
        ),
        OVERFLOW,
    )

    def find_causes(self, tables: PolicyTables, clock: Clock, missed: pl.DataFrame) -> np.ndarray:
        layout = self.layout
        split_bits = layout.constants["split_bits"].astype(np.int64)
        min_gains = layout.constants["split_min_gain"]
        changes, gains = clock.channel(tables, "gain")
        # An expired packet was queued in every slot of its life, so each of them has a decision.
        decisions = tables.rows(
            "decisions", "episode", "slot", "action", episode=clock.episodes, slot=clock.slots
        )
        decisions = decisions.sort("episode", "slot")
        ticks = clock.origin(decisions) + decisions["slot"].to_numpy()
        splits = decisions["action"].to_numpy() % len(split_bits)
        born, died = (
            np.searchsorted(ticks, clock.origin(missed) + missed[name].to_numpy() // layout.slot_ns)
            for name in ("arrival_ns", "end_ns")
        )
        links, size_bits = missed["link"].to_numpy(), missed["size_bytes"].to_numpy() * 8

        causes = np.full(len(missed), NO_CHANCE, np.int8)
        for link in np.unique(links):
            gain = gains[np.searchsorted(changes, link * clock.length + ticks, side="right") - 1]
            by_gain = np.argsort(min_gains[:, link])
            most_bits = np.append(0, np.maximum.accumulate(split_bits[by_gain, link]))
            possible = most_bits[np.searchsorted(min_gains[by_gain, link], gain, side="right")]
            given = np.where(gain >= min_gains[splits, link], split_bits[splits, link], 0)
            for cause, bits in ((LET_PASS, possible), (SERVED_OTHERS, given)):
                totals = np.append(0, np.cumsum(bits))
                causes[(links == link) & (totals[died] - totals[born] >= size_bits)] = cause
        return causes

    def strip(self, columns: Sequence[str]) -> Strip:
        decibels = (10 * pl.col("gain").clip(1e-9).log10()).round(1)
        return Strip("gain", "its power gain, from \u221220 to +10\u00a0dB", decibels, (-20, 10), height=3)

    def describe_action(self, action: int, packet: int | None) -> str:
        splits = self.layout.constants["split_rates"]
        queue, split = divmod(action, len(splits))
        rates = f"rates ({', '.join(f'{rate:g}' for rate in splits[split])})"
        return rates if packet is None else f"{packet} to stream {queue}, {rates}"

    def rank_actions(self, tables: PolicyTables, packet: Packet, waits: Sequence[Wait]) -> list[np.ndarray]:
        """By the bits that the split gives the packet's stream. Routing later arrivals comes last."""
        bits, min_gains = self.layout.constants["split_bits"], self.layout.constants["split_min_gain"]
        clock = Clock(one(packet["episode"]), range(waits[0].slot, waits[-1].slot + 1))
        changes, gains = clock.channel(tables, "gain")
        first_ticks = np.arange(self.layout.links) * clock.length - clock.slots.start
        ranks = []
        for wait in waits:
            served = bits * (
                gains[np.searchsorted(changes, first_ticks + wait.slot, side="right") - 1] >= min_gains
            )
            in_all = served.sum(axis=1, keepdims=True)
            places = np.argsort(
                np.argsort(-served - in_all / (in_all.max() + 1), axis=0, kind="stable"), axis=0
            )
            queues, splits = np.divmod(wait.allowed, len(bits))
            if wait.slot * self.layout.slot_ns == packet["arrival_ns"]:
                ranks.append(places[splits, queues])
            else:
                ranks.append(
                    places[splits, packet["link"]] + len(bits) * (queues != wait.action // len(bits))
                )
        return ranks
