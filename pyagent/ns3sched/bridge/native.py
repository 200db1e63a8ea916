"""Finds what the build put in the package: the simulator and the description of its messages."""

import os
import shutil
from pathlib import Path

import ns3sched
from ns3sched.errors import SimulatorError, UserError


def native_file(name: str) -> Path:
    """A built file. An editable install keeps these apart from the sources."""
    for folder in ns3sched.__path__:
        if (path := Path(folder, "native", name)).is_file():
            return path
    raise SimulatorError(f"the simulator is not built ({name} is missing): install ns3sched with pip")


def find_simulator(simulator: str | os.PathLike[str] | None = None, stack: str | None = None) -> Path:
    """The given program, or else the one in ``NS3SCHED_SIMULATOR``, or else the package's own for a stack."""
    simulator = simulator or os.environ.get("NS3SCHED_SIMULATOR")
    if not simulator:
        plain = native_file("ns3sched")
        # Where there is none for that stack, the plain one says why.
        return next((each for each in plain.parent.iterdir() if each.name == f"ns3sched-{stack}"), plain)
    program = shutil.which(Path(simulator).absolute()) or shutil.which(simulator)
    if program is None:
        raise MissingSimulator(f"the simulator {simulator} is missing, or is not executable")
    return Path(program)


class MissingSimulator(SimulatorError, UserError):
    """The user named a simulator that cannot be run."""
