"""The versions of the scenario file, and how an older one keeps its meaning."""

from typing import Any

from ns3sched.errors import UserError
from ns3sched.scenario.keys import RECORDING_KEYS, edited, leaves

FORMAT = 2


def format_of(document: dict[str, Any]) -> int:
    """The format that a document states, or else the newest."""
    version = document.get("format", FORMAT)
    if type(version) is not int or version < 1:
        raise UserError(f"format is {version!r}, and must be a whole number from 1 to {FORMAT}")
    if version > FORMAT:
        raise UserError(f"format is {version}, and this ns3sched reads up to {FORMAT}: upgrade ns3sched")
    return version


def migrated(document: dict[str, Any]) -> dict[str, Any]:
    """The same scenario in the newest format, without ``format``."""
    implied = implied_by_format_1(document) if format_of(document) == 1 else {}
    given = dict(leaves(document))
    upgraded = edited(document, {key: value for key, value in implied.items() if key not in given})
    upgraded.pop("format", None)
    return upgraded


def implied_by_format_1(document: dict[str, Any]) -> dict[str, Any]:
    """What format 1 did with this document, as the dotted keys that now ask for it."""
    users = document.get("users")
    tables = {f"users.{index}.": user for index, user in enumerate(users)} if isinstance(users, list) else {}
    implied: dict[str, Any] = {}
    for prefix, table in {"": document, **tables}.items():
        names = table if isinstance(table, dict) else {}
        if any(name in names for name in RECORDING_KEYS):
            implied[f"{prefix}held_out"] = 0
        if "gap_ms" in names:
            implied[f"{prefix}phase"] = "aligned"
        if "rate_trace" in names:
            implied["channel_draws"] = "packed"
    return implied
