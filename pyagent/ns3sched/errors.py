"""The exceptions that callers catch."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(ValueError):
    """A mistake in what the user gave. The command line prints its message and exits with 2."""


class SimulatorError(RuntimeError):
    """The simulator is missing, has died or has broken the protocol."""


class SimulatorTimeout(SimulatorError, TimeoutError):
    """The simulator stayed silent for longer than the user's timeout."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Begin any refusal with the file or key that it is about."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from error
