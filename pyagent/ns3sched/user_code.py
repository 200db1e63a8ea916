"""Python files that a user names as ``FILE.py:NAME``."""

import importlib.util
import operator
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ns3sched.errors import UserError


def load_from_file(file: Path, name: str) -> Any:
    """Run the file, and give what it defines under that name, which may have dots."""
    if not file.is_file():
        raise UserError(f"{file}:{name}: there is no file {file}")
    location = file.resolve()
    specification = importlib.util.spec_from_file_location(f"_ns3sched_user_{file.stem}", location)
    assert specification is not None
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    # As a script can, the file may import its neighbours.
    if str(location.parent) not in sys.path:
        sys.path.append(str(location.parent))
    with blaming(file, name):
        # Not exec_module: its bytecode cache misses an edit of the same length within a second.
        exec(compile(location.read_bytes(), location, "exec"), vars(module))
    try:
        return operator.attrgetter(name)(module)
    except AttributeError:
        raise UserError(f"{file} defines no {name!r}") from None


@contextmanager
def blaming(file: Path, name: str) -> Iterator[None]:
    """Report a failure in the user's file as their mistake, with its line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file.resolve())]
        place = f"{file}, line {lines[-1]}" if lines else f"{file}:{name}"
        raise UserError(f"{place}: {type(error).__name__}: {error}") from error
