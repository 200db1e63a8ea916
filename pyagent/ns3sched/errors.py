"""The exceptions that callers catch."""


class UserError(ValueError):
    """A mistake in what the user gave. The command line prints its message and exits with 2."""


class SimulatorError(RuntimeError):
    """The simulator is missing, has died or has broken the protocol."""


class SimulatorTimeout(SimulatorError, TimeoutError):
    """The simulator stayed silent for longer than the user's timeout."""
