"""What a connection makes of programs that die, hang, flood or spawn: real processes throughout."""

import os
import signal
import socket
import sys
import tempfile
import threading
from pathlib import Path

import psutil
import pytest
import zmq

from ns3sched.bridge.connection import STOP, Connection
from ns3sched.errors import SimulatorError, SimulatorTimeout, UserError

PEER = """
import os, sys, time, zmq
socket = zmq.Context().socket(zmq.REQ)
socket.connect(sys.argv[1])
socket.send(b"hello")
"""


def shell(line):
    return lambda endpoint: ["sh", "-c", line]


def peer(then):
    return lambda endpoint: [sys.executable, "-c", PEER + then, endpoint]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("echo out; echo err >&2; exit 7", r"exited with status 7\. Its last output:\nout\nerr"),
        ("printf '\\377 bytes'; kill -KILL $$", r"killed by signal 9 \(Killed\).*\n. bytes"),
        ("echo 'x: error while loading shared libraries: libzmq.so.5: cannot'", "apt-get install libzmq5"),
        ("echo 'x: error while loading shared libraries: libprotobuf.so.32: '", "install libprotobuf32"),
    ],
)
def test_an_exit_is_reported_with_its_status_and_output(line, complaint):
    with Connection(shell(line)) as connection, pytest.raises(SimulatorError, match=complaint):
        connection.receive()


def test_a_flood_of_output_neither_blocks_nor_piles_up():
    with Connection(shell("seq 300000")) as connection, pytest.raises(SimulatorError) as error:
        connection.receive()
    assert str(error.value).endswith("\n300000")
    assert len(str(error.value)) < 5000


def test_ns_log_shows_the_output(monkeypatch, capsys):
    monkeypatch.setenv("NS_LOG", "*")
    with Connection(shell("echo logged")) as connection, pytest.raises(SimulatorError):
        connection.receive()
    assert capsys.readouterr() == ("", "logged\n")


def test_a_missing_program_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    children = psutil.Process().children()
    with pytest.raises(SimulatorError, match="no-such-simulator: No such file"):
        Connection(lambda endpoint: [str(tmp_path / "no-such-simulator")])
    assert not list(tmp_path.iterdir())
    assert set(psutil.Process().children()) <= set(children)


def test_silence_times_out_with_the_last_output():
    with Connection(peer("print('stuck', flush=True); time.sleep(60)"), timeout=0.3) as connection:
        while True:  # the interpreter may need longer than that to start
            try:
                assert connection.receive() == b"hello"
                break
            except SimulatorTimeout:
                continue
        connection.send(b"")
        for _ in range(200):  # and to print
            with pytest.raises(
                SimulatorTimeout, match=r"sent nothing within the timeout of 0\.3 s"
            ) as raised:
                connection.receive()
            if str(raised.value).endswith("\nstuck"):
                return
        pytest.fail("the last output never showed")


def test_a_simulator_that_dies_under_a_living_wrapper_is_noticed():
    def command(endpoint):
        return ["sh", "-c", '"$@"; sleep 60', "sh", *peer("socket.recv()")(endpoint)]

    with Connection(command) as connection:
        connection.receive()
        connection.send(b"")
        with pytest.raises(SimulatorError, match="hung up"):
            connection.receive()


@pytest.mark.parametrize("depth", [0, 200])
def test_the_private_socket_is_private_and_vanishes_once_connected(depth, monkeypatch):
    with tempfile.TemporaryDirectory(suffix="x" * depth) as temporary:
        monkeypatch.setattr(tempfile, "tempdir", temporary)
        with Connection(peer("socket.recv()")) as connection:
            folder = Path(connection.endpoint.removeprefix("ipc://")).parent
            assert folder.stat().st_mode & 0o777 == 0o700
            assert connection.receive() == b"hello"
            assert not folder.exists()


def test_the_simulator_outlives_the_thread_that_started_it():
    made = []
    thread = threading.Thread(
        target=lambda: made.append(Connection(peer("socket.send(socket.recv() * 2); socket.recv()")))
    )
    thread.start()
    thread.join()
    with made[0] as connection:
        connection.receive()
        connection.send(b"ab")
        assert connection.receive() == b"abab"


def test_a_forgotten_connection_ends_its_simulator():
    pid = Connection(shell("exec sleep 60")).pid
    assert not psutil.pid_exists(pid)


def test_a_forked_child_cannot_end_its_parents_simulator():
    with Connection(shell("exec sleep 60")) as connection:
        if (child := os.fork()) == 0:
            connection.close()
            os._exit(0)
        os.waitpid(child, 0)
        os.kill(connection.pid, signal.SIGTERM)
        with pytest.raises(SimulatorError, match="signal 15"):
            connection.receive()


def test_a_bare_port_is_loopback_and_a_second_simulator_is_turned_away():
    with Connection(None, address=0, timeout=10) as connection, zmq.Context() as context:
        assert connection.endpoint.startswith("tcp://127.0.0.1:")
        with context.socket(zmq.REQ) as first, context.socket(zmq.REQ) as second:
            first.connect(connection.endpoint)
            first.send(b"first")
            assert connection.receive() == b"first"
            connection.send(b"")
            first.recv()
            second.connect(connection.endpoint)
            second.send(b"second")
            answers = []
            thread = threading.Thread(target=lambda: (answers.append(second.recv()), first.send(b"again")))
            thread.start()
            assert connection.receive() == b"again"
            thread.join()
            assert answers == [STOP]


def test_bad_addresses_are_refused(tmp_path):
    (tmp_path / "results.csv").write_text("kept")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for address in (taken.getsockname()[1], 70000, "127.0.0.1", f"ipc://{tmp_path}/results.csv", "x://y"):
            with pytest.raises(UserError, match=str(address)):
                Connection(None, address=address)
    assert (tmp_path / "results.csv").read_text() == "kept"


@pytest.mark.parametrize("timeout", [0, -1, float("nan")])
def test_bad_timeouts_are_refused(timeout):
    with pytest.raises(UserError, match="timeout"):
        Connection(shell("true"), timeout=timeout)
