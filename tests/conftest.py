import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, where a second thread of torch would spin on the others' cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# A shell starts a background job with Ctrl-C ignored, and its children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """Other people's recordings, which lie beside the checkout and are no part of it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the third-party recordings are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def built():
    """The build folder, with the C++ examples and tests in it."""
    folder = Path(os.environ.get("NS3SCHED_BUILD", Path(__file__).resolve().parents[1] / "build/editable"))
    if not (folder / "examples/own-scheduler").is_file():
        pytest.skip("the C++ examples and tests are not built: ./run test builds them")
    return folder
