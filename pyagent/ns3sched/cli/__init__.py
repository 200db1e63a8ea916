"""The ``ns3sched`` command.

Each command is a module of this package with ``add_arguments(parser)`` and ``execute(args)``.
Only the one that was asked for is imported.
"""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Callable, Sequence

from ns3sched.errors import SimulatorError, UserError

COMMANDS = {
    "demo": "train an agent against live ns-3 and compare it with the baselines",
    "scenarios": "list the bundled scenarios, or print one to start from",
    "run": "play policies on the same episodes and compare them",
    "train": "train an agent",
    "analyze": "summarize a trace and write its HTML report",
    "whatif": "replay the alternatives to the decisions that a packet waited through",
    "sim": "start the simulator alone, for any ns3-gym agent",
    "sweep": "play a grid of runs, here or on a Dask cluster",
    "reproduce": "regenerate a paper's tables and figures",
    "bench": "measure the speed figures",
}

SIMULATOR_FAILED = 1
USER_MISTAKE = 2
INTERRUPTED = 128 + signal.SIGINT
PIPE_CLOSED = 128 + signal.SIGPIPE


def main(argv: Sequence[str] | None = None, *, interrupted: Callable[[], bool] = lambda: False) -> int:
    """Run one command and return its exit status.

    :param interrupted: whether a signal has asked the process to end
    """
    try:
        _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except BaseException as error:
        # Libraries turn an interruption into errors of their own, and the signal may reach the simulator too.
        return INTERRUPTED if interrupted() or isinstance(error, KeyboardInterrupt) else _exit_status(error)
    return 0


def _dispatch(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="ns3sched",
        description="Deadline packet scheduling over wireless links, in ns-3.",
        epilog="`ns3sched COMMAND --help` describes a command. Start with `ns3sched demo`.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, allow_abbrev=False)
        if argv[:1] == [name]:
            command = importlib.import_module(f"{__name__}.{name}")
            subparser.description = command.__doc__
            command.add_arguments(subparser)
            command.execute(subparser.parse_args(argv[1:]))
            return
    if parser.parse_args(argv).version:
        print("ns3sched", importlib.import_module("importlib.metadata").version("ns3sched"))
    else:
        parser.print_help()


def _exit_status(error: BaseException) -> int:
    """Report an expected failure in a line; anything else is a bug and keeps its traceback."""
    match error:
        case SystemExit(code=int() | None as code):
            return code or 0
        case BrokenPipeError():
            _discard_output()
            return PIPE_CLOSED
        case SimulatorError():
            return _complain(str(error), SIMULATOR_FAILED)
        case UserError():
            return _complain(str(error), USER_MISTAKE)
        case OSError():
            try:
                sys.stdout.flush()
            except OSError:
                _discard_output()
            place = f"{error.filename}: " if error.filename else ""
            return _complain(f"{place}{error.strerror or error}", USER_MISTAKE)
        case MemoryError():
            return _complain("out of memory", USER_MISTAKE)
    raise error


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, which would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _complain(message: str, status: int) -> int:
    print(f"ns3sched: error: {message}", file=sys.stderr)
    return status
