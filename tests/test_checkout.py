"""A checkout must work where git has no symbolic links and writes Windows line ends."""

import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]

pytestmark = pytest.mark.skipif(not (CHECKOUT / ".git").exists(), reason="this is no git checkout")


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True, check=True).stdout


def test_nothing_is_a_symbolic_link():
    assert [line for line in git("ls-files", "--stage").splitlines() if line.startswith(b"120000")] == []


def test_a_windows_checkout_has_the_same_bytes(tmp_path):
    for name, windows in (("linux", "false"), ("windows", "true")):
        git("-c", f"core.autocrlf={windows}", "checkout-index", "--all", f"--prefix={tmp_path / name}/")
    assert (tmp_path / "windows/run").is_file()
    differences = subprocess.run(["diff", "-rq", "linux", "windows"], cwd=tmp_path, capture_output=True)
    assert differences.stdout == b""
