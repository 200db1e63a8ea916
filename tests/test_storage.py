"""Result folders, manifests, and progress in a log."""

import time

import pytest

from ns3sched import UserError
from ns3sched.progress import progress_bar
from ns3sched.storage import claim_folder, locked, read_manifest, write_manifest


def test_a_failed_start_leaves_no_lock_and_a_second_run_is_kept_out(tmp_path):
    with pytest.raises(ZeroDivisionError), locked(claim_folder(tmp_path), "busy"):
        for _ in range(2):
            with pytest.raises(UserError, match="busy in"), locked(claim_folder(tmp_path), "busy"):
                pytest.fail("locked twice")
        raise ZeroDivisionError
    assert not list(tmp_path.iterdir())


def test_what_a_killed_start_leaves_is_no_obstacle_but_any_other_file_is(tmp_path):
    (tmp_path / "agent").mkdir()
    for name in (".lock", ".training.json.partial", "agent/.lock"):
        (tmp_path / name).touch()
    assert claim_folder(tmp_path) == tmp_path
    for name in (".notes", "draft.partial", "agent/curve.csv"):
        (tmp_path / name).touch()
        with pytest.raises(UserError, match="is not empty"):
            claim_folder(tmp_path)
        (tmp_path / name).unlink()


@pytest.mark.parametrize(
    "content",
    [b"[" * 10**5, b'{"a":' * 10**5, b"[1]", b"\xff", b"", b"9" * 10**4]
    + [b'{"format": %s}' % version for version in (b"true", b"0", b"-1", b"1.0", b'"1"', b"[1]", b"null")],
    ids=lambda content: repr(content[:16]),
)
def test_a_damaged_manifest_is_named(tmp_path, content):
    (tmp_path / "it.json").write_bytes(content)
    with pytest.raises(UserError, match=r"it\.json is damaged"):
        read_manifest(tmp_path / "it.json", 1, "folder")


def test_a_changed_manifest_is_noticed_from_format_2_on(tmp_path):
    path = tmp_path / "it.json"
    write_manifest(path, 2, {"seed": 7, "sizes": {10: (1, 2), 9: 0.1}})
    written = path.read_text()
    assert read_manifest(path, 2, "folder")["seed"] == 7
    for old, new in (('"seed": 7', '"seed": 8'), ("checksum", "checksun")):
        path.write_text(written.replace(old, new))
        with pytest.raises(UserError, match="checksum does not match"):
            read_manifest(path, 2, "folder")


def test_a_log_gets_a_plain_line_a_minute(capsys, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: second)
    second = 0
    with progress_bar("work", 200, "things") as bar:
        for second in range(200):
            bar.n = second
            bar.refresh()
    log = capsys.readouterr().err
    assert [line.split()[2] for line in log.splitlines()] == ["10/200", "70/200", "130/200", "190/200"]
    assert "\r" not in log
