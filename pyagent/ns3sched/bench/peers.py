"""Other bridges' rates, from commands that the user gives: none of their code lives here."""

import math
from collections.abc import Iterator

from ns3sched.bench.harness import Harness, last_line, one_core
from ns3sched.bench.rows import Row
from ns3sched.errors import UserError

NS3_GYM = "ns3-gym"
NS3_AI_STRUCTS = "ns3-ai-structs"


def peer_rows(harness: Harness) -> Iterator[Row]:
    for name, command in harness.peer_commands.items():
        for confined in (False, True):
            with one_core(confined):
                rate = harness.peer_rates[name, confined] = _rate(command)
            yield Row(f"{name}, one core" if confined else name, rate, "decisions/s")


def _rate(command: str) -> float:
    line = last_line(["/bin/sh", "-c", command], command)
    try:
        rate = float(line)
    except ValueError:
        rate = math.nan
    if not 0 < rate < math.inf:
        raise UserError(f"`{command}` must end by printing its decisions a second, not {line!r}")
    return rate
