"""Malformed, truncated and wrong-version messages, to the real simulator and from it."""

import contextlib
import threading

import gymnasium
import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from ns3sched import SimulatorError, UserError, load_scenario
from ns3sched.bridge import messages
from ns3sched.bridge.batch import Batch, SingleStep
from ns3sched.bridge.connection import Connection
from ns3sched.bridge.native import find_simulator
from ns3sched.bridge.simulator import scenario_message
from ns3sched.bridge.worlds import Worlds

SCENARIO = load_scenario("downlink-busy", {"packets": 5})


def request(**fields):
    return messages.Request(**fields).SerializeToString()


def setup(version=messages.VERSION, worlds=1):
    return request(version=version, setup={"scenario": scenario_message(SCENARIO), "worlds": worlds})


START = request(
    start={"first_episodes": [0], "stride": 1, "end_episode": 9, "watch_packet": -1, "counterfactuals": True}
)
STEP = request(actions=bytes(4))
ACKNOWLEDGE = b"\x08\x01"


def simulator():
    return Connection(lambda endpoint: [str(find_simulator()), f"--agent={endpoint}"], timeout=20)


def converse(connection, frames):
    """The reply to the last frame."""
    reply = connection.receive()
    for frame in frames:
        connection.send(frame)
        reply = connection.receive()
    return reply


@pytest.mark.parametrize(
    ("frames", "complaint"),
    [
        ([b"\xff\xff"], "malformed"),
        ([setup()[:-3]], "truncated"),
        ([setup(version=1)], "version 1"),
        ([request(version=messages.VERSION)], "expected one setup"),
        ([setup(), setup()], "expected one setup"),
        ([setup(), STEP], "follows a start"),
        ([setup(worlds=2), START], "an entry for each world"),
        ([setup(), START, STEP[:-1]], "truncated"),
        ([setup(), START, request(actions=bytes(3))], "malformed"),
        ([setup(), START, request(actions=bytes(8))], "an action for each world"),
        ([setup(), START, request(actions=b"\x63\0\0\0")], "action"),
        ([ACKNOWLEDGE, b"\x0a\x7f\x08"], "truncated"),
    ],
)
def test_the_simulator_exits_with_the_reason(frames, complaint):
    with simulator() as connection, pytest.raises(SimulatorError, match=f"(?s)status [12]\\..*{complaint}"):
        converse(connection, [*frames, b""])


@given(st.integers(0, 2), st.data())
def test_no_damage_to_a_request_crashes_or_hangs_the_simulator(stage, data):
    frames = [setup(), START, STEP][: stage + 1]
    damaged = bytearray(frames.pop())
    damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    with simulator() as connection:
        try:
            converse(connection, [*frames, bytes(damaged)])
        except SimulatorError as error:
            assert "exited with status" in str(error)


@contextlib.contextmanager
def tampered(address, turn, tamper):
    """A real simulator behind a relay that alters its message of one turn, from 0, and then hangs up."""

    def relay():
        with simulator() as connection, zmq.Context() as context, context.socket(zmq.REQ) as agent:
            agent.rcvtimeo, agent.linger = 20_000, 0
            agent.connect(address)
            for _ in range(turn):
                agent.send(connection.receive())
                connection.send(agent.recv())
            agent.send_multipart(tamper(connection.receive()))
            done.wait()

    done, thread = threading.Event(), threading.Thread(target=relay)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def altered(version=None, **batch_fields):
    def tamper(frame):
        reply = messages.Reply.FromString(frame)
        reply.version = reply.version if version is None else version
        for name, alter in batch_fields.items():
            setattr(reply.batch, name, alter(getattr(reply.batch, name)))
        return [reply.SerializeToString()]

    return tamper


@pytest.mark.parametrize(
    ("turn", "tamper", "complaint"),
    [
        (0, lambda frame: [frame[:-1]], "truncated"),
        (0, lambda frame: [frame, frame], "malformed"),
        (1, lambda frame: [frame[:-1]], "truncated"),
        (1, altered(version=1), "version 1"),
        (1, altered(version=0), "use Ns3GymEnv"),
        (2, lambda frame: [b""], "malformed"),
        (2, altered(rows=lambda rows: rows[:-4]), "malformed"),
        (3, lambda frame: [b"\xff" * 9], "malformed"),
        (3, altered(masks=lambda masks: masks[:-1]), "malformed"),
    ],
)
def test_the_agent_raises_with_the_reason(turn, tamper, complaint, tmp_path):
    address = f"ipc://{tmp_path}/s"
    with (
        tampered(address, turn, tamper),
        pytest.raises(SimulatorError, match=complaint),
        gymnasium.make("ns3sched/Downlink-v0", address=address, timeout=20) as env,
    ):
        env.reset()
        env.step(0)


@pytest.mark.parametrize("field", ["statuses", "headers", "rows", "masks", "counterfactual_rewards"])
@pytest.mark.parametrize("alter", [lambda data: b"", lambda data: data[:-1], lambda data: data + data])
def test_no_array_of_the_wrong_length_passes_for_a_step(field, alter, real_step):
    layout, frame = real_step
    batch = messages.Reply.FromString(altered(**{field: alter})(frame)[0]).batch
    with pytest.raises(SimulatorError, match="malformed batch"):
        SingleStep(layout, batch)
    with pytest.raises(SimulatorError, match="malformed batch"):
        Batch(layout, [(slice(0, 1), batch)], messages.Start(counterfactuals=True))


@pytest.fixture(scope="module")
def real_step():
    with Worlds(SCENARIO) as worlds, simulator() as connection:
        return worlds.layout, converse(connection, [setup(), START, STEP])


def test_a_refused_start_leaves_the_worlds_usable():
    with Worlds(SCENARIO, 2, processes=2) as worlds:
        expected, pids = worlds.start(0, "test").observations, worlds.pids
        with pytest.raises(UserError, match="no-such-rule"):
            worlds.start(0, "test", baseline="no-such-rule")
        assert (worlds.start(0, "test").observations == expected).all()
        assert worlds.pids == pids
