"""A scenario in memory."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import tomli_w

from ns3sched.scenario.formats import FORMAT, implied_by_format_1, migrated
from ns3sched.scenario.keys import edited, leaves, parse_literal
from ns3sched.storage import write_atomically
from ns3sched.traffic.recording import Recording

SAVED_NAME = "scenario.toml"


@dataclass(frozen=True)
class Scenario:
    """A scenario's keys with the recordings that they name, so that it needs no file any more.

    :param name: what messages call it
    :param written: the TOML document in its own format, which is what overrides edit
    :param recordings: by the dotted key that names each, such as ``users.0.trace``
    """

    name: str
    written: dict[str, Any]
    recordings: dict[str, Recording] = field(default_factory=dict)

    @cached_property
    def document(self) -> dict[str, Any]:
        """The TOML document in the newest format, without ``format``."""
        return migrated(self.written)

    @property
    def model(self) -> str:
        """The model's name, once the simulator has accepted the scenario."""
        return str(self.document.get("model", ""))

    @property
    def stack(self) -> str | None:
        """The real protocol stack that is to play it, in place of the fast model."""
        return None if self.document.get("stack", "fast") == "fast" else str(self.document["stack"])

    def on_fast_model(self) -> Scenario:
        """The same scenario without a real stack, which is too slow to train or tune on."""
        return replace(self, written=edited(self.written, {}, ["stack"])) if self.stack else self

    def settings(self) -> dict[str, str]:
        """The dotted keys and their values as text, which is how the simulator takes them."""
        return {
            key: self.recordings[key].name if key in self.recordings else _text(value)
            for key, value in leaves(self.document)
        }

    def with_defaults(self, defaults: Mapping[str, str]) -> Scenario:
        """The resolved scenario.

        :param defaults: TOML literals by dotted key, for the keys that the simulator filled in
        """
        values = {key: parse_literal(literal) for key, literal in defaults.items()}
        return replace(self, written=edited(self.written, values))

    def describe_recordings(self) -> list[str]:
        """A line for each recording, so that a wrong unit is seen."""
        return [f"{key}: {recording.describe()}" for key, recording in self.recordings.items()]

    def save(
        self, folder: str | os.PathLike[str], recordings: str | os.PathLike[str] | None = None
    ) -> list[str]:
        """Write ``scenario.toml``, and one copy of each recording, into an existing folder.

        :param recordings: a folder that several scenarios share, to hold the copies instead; there each is
            named by its digest, and written only if it is absent
        :return: the files that make up the saved scenario, by their paths from ``folder``
        """
        names: dict[str, str] = {}
        sources = {}
        for key, recording in self.recordings.items():
            digest = recording.digest()
            if digest not in names:
                path = Path(recordings, f"{digest[:16]}.csv") if recordings else Path(folder, f"{key}.csv")
                if not (recordings and path.exists()):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    recording.save(path)
                names[digest] = os.path.relpath(path.resolve(), Path(folder).resolve())
            sources[key] = {"file": names[digest], **recording.layout()}
        text = tomli_w.dumps({"format": FORMAT, **edited(self.document, sources)})
        write_atomically(Path(folder, SAVED_NAME), text)
        return [SAVED_NAME, *names.values()]

    def fingerprint(self) -> str:
        """A digest of the values and the recordings' contents, whatever the files' names and layout."""
        contents = self.settings() | {key: recording.digest() for key, recording in self.recordings.items()}
        # What format 1 could express keeps the digest that its stored folders recorded.
        implied = {key: _text(value) for key, value in implied_by_format_1(self.document).items()}
        if implied.items() <= contents.items():
            contents = {key: value for key, value in contents.items() if key not in implied}
        else:
            contents["format"] = "2"
        return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list) and value:
        return ",".join(map(_text, value))
    # 2.0 and 2 are one value, to the fingerprint and to keys that take whole numbers.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
