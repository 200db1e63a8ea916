"""How the report and ``whatif`` read a trace of any model. A model's own ``Analysis`` derives from this."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ns3sched.analysis.causes import OVERFLOW, Cause, Clock
from ns3sched.bridge.batch import Wait
from ns3sched.bridge.layout import Layout
from ns3sched.traces.tables import PolicyTables

Packet = Mapping[str, Any]
"""A row of the packets table."""


class Strip(NamedTuple):
    """How the timeline draws a link's channel above its packets.

    :param caption: ends the sentence "The strip above each link's packets is ..."
    :param value: of the channel table's columns
    :param limits: the values at the strip's foot and top; by default 0 and the link's extremes
    :param bad: where the lane is shaded as a bad channel
    :param height: in rows of packets
    """

    name: str
    caption: str
    value: pl.Expr
    limits: tuple[float, float] | None = None
    bad: pl.Expr | None = None
    height: float = 2


class Analysis:
    """What can be said from the packets and decisions alone."""

    link_kind = "link"
    causes: tuple[Cause, ...] = (
        Cause("never_sent", "It expired before its first bit was sent."),
        Cause("too_slow", "Its first bit was sent, but its last did not arrive by the deadline."),
        OVERFLOW,
    )

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def find_causes(self, tables: PolicyTables, clock: Clock, missed: pl.DataFrame) -> np.ndarray:
        """For each late or expired packet, an index into ``causes``. The clock covers all their lives."""
        return missed["start_ns"].is_not_null().to_numpy()

    def strip(self, columns: Sequence[str]) -> Strip | None:
        """The channel's picture, given the columns that the model adds to its table."""
        if not columns:
            return None
        return Strip(columns[0], f"its {columns[0]}", pl.col(columns[0]).cast(pl.Float64).round_sig_figs(3))

    def grants(self, tables: PolicyTables, episode: int, slots: range) -> pl.DataFrame | None:
        """Where links share each slot, what the timeline draws in place of the packets on the air.

        Its columns are ``slot``, ``link``, ``share`` of the slot, the first ``packet`` carried, and the flags
        ``resent`` and ``failed``.
        """
        return None

    def describe_action(self, action: int, packet: int | None) -> str:
        """An action in words, given the packet that it acts on."""
        return f"action {action}" + ("" if packet is None else f" (packet {packet})")

    def blocking_decision(self, tables: PolicyTables, packet: Packet) -> pl.DataFrame:
        """For a packet that waited through no decision, the row of the one that blocked it, or no row."""
        return tables.last_decision(packet["episode"], -(-packet["arrival_ns"] // self.layout.slot_ns))

    def rank_actions(self, tables: PolicyTables, packet: Packet, waits: Sequence[Wait]) -> list[np.ndarray]:
        """For each decision a rank for each allowed action. ``whatif`` replays the lowest ranks first."""
        return [
            np.where(np.array(wait.packets) == packet["packet"], 0, 1 + np.arange(len(wait.packets)))
            for wait in waits
        ]
