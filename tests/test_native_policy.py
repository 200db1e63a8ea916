"""The C++ features against values worked by hand, and the C++ forward pass against torch's."""

import copy
import dataclasses
import json
import zlib
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
import torch as th
from numpy import arcsinh, exp, sqrt, tanh
from safetensors.numpy import load_file

from ns3sched import models
from ns3sched.errors import UserError
from ns3sched.native_policy import FORBIDDEN, NativeNetwork, is_built_in
from playing import open_worlds

STORED = Path(__file__).parent / "stored/1"


def layout_of(document):
    with open_worlds(document) as worlds:
        return worlds.layout


def table(fields, *rows):
    return np.array([[row.get(field.name, 0) for field in fields] for row in rows], np.float32)


def encode(layout, header, *rows):
    headers, used = table(layout.header_fields, header), table(layout.row_fields, *rows)
    used = used.reshape(len(rows), len(layout.row_fields))
    return NativeNetwork(layout, "shared", 8).encode(headers, used, np.array([len(rows)]))


def batch_after(steps, source, overrides=None, unset=()):
    """The layout, and 64 worlds whose queues have filled while they took action 0."""
    with open_worlds(source, 64, overrides, unset, processes=1) as worlds:
        batch = worlds.start(0, "test", autoreset=True)
        for _ in range(steps):
            batch = worlds.step(np.zeros(64, int))
        return worlds.layout, batch


@pytest.fixture(scope="module")
def downlink():
    """A quarter of a packet a slot. The mean packet holds the link for 2 slots, and is due in 10."""
    traffic = {"rate_pps": 250, "size_bytes": 1500, "deadline_ms": 10, "buffer_packets": 64}
    link = {"good_mbps": 8, "bad_mbps": 2, "p_good_to_bad": 0.25, "p_bad_to_good": 0.36}
    return layout_of({"model": "downlink", "packets": 1000, "slot_ms": 1, "users": [traffic | link]})


@pytest.fixture(scope="module")
def streams():
    """A share is 1 kibit, the mean packet 2 shares, and the deadline 10 slots."""
    link = {"slot_ms": 1, "streams": 2, "bandwidth_khz": 1024, "rates": [1, 1], "outage": 0.5}
    traffic = {"rate_pps": 100, "size_bytes": 256, "deadline_ms": 10}
    return layout_of({"model": "streams", "packets": 1000} | link | traffic)


def test_a_downlink_decision_worked_by_hand(downlink):
    features = encode(
        downlink,
        {"time_s": 1.94, "queued": 5, "progress": 0.99},
        {"time_left": 1, "airtime": 6, "good_airtime": 1.5, "buffer_free": 0},
        {"time_left": 3, "airtime": 4, "good_airtime": 1, "buffer_free": 1},
        {"time_left": 10, "airtime": 2.5, "good_airtime": 2.5, "buffer_free": 0, "feasible": 1, "good": 1},
    )
    # The first is doomed. The second has 3 chances if its link turns good, and the third has 8.
    columns = [
        [0, 0, 1],
        [0, 0, 1],
        [0, 1, 1],
        arcsinh([0, 0.3, 0.8]),
        [0, exp(-2 / 1.5), exp(-7 / 1.5)],
        [0, exp(-2 / 6), exp(-7 / 6)],
        [0, 0, exp(-7 / 1.5)],
        arcsinh([0, 0, 0.8]),
        arcsinh([3, 2, 1.5]) - 1,
        arcsinh([1, 0.5, 1.5]) - 1,
        arcsinh([0.1, 0.3, 1]),
        arcsinh([0, 0.3, 0.7]),
        [0, exp(-2 / 4), exp(-6 / 4)],
        [0, 0, 0],
        arcsinh([1, 0, 1]),
        [1, 0.64**2, 0],
        [0.6, 0.6, 0.5],
        [0.36 / 0.61] * 3,
        [1, 0.5, 1],
        [0.25, 0.75 / 4, 1],
    ]
    np.testing.assert_allclose(features.rows.T, columns, atol=1e-6)
    # With the prior's 20 packets in 80 slots, 1,010 came in 2,020 slots: a load of 1. Ten are to come.
    summary = [arcsinh(4) - 1, arcsinh(0.4), arcsinh(1), arcsinh(2), 2 * arcsinh(1) - 1, exp(-10 / 8.5)]
    np.testing.assert_allclose(features.summary, [summary], atol=1e-6)
    assert features.outlook.tolist() == [-1]


def test_in_a_long_queue_each_packet_counts_those_ahead_and_those_it_dooms(downlink):
    """Packet i has i + 1 chances, and would hold the link for 40 slots."""
    packet = {"airtime": 40, "good_airtime": 1, "good": 1}
    rows = encode(downlink, {}, *(packet | {"time_left": i + 1, "feasible": i >= 39} for i in range(60))).rows
    np.testing.assert_allclose(np.sinh(rows[:, 13]), [0] * 39 + list(range(21)), rtol=1e-5)
    np.testing.assert_allclose(np.sinh(rows[:, 14]), [39] * 40 + [40] * 20, rtol=1e-5)


def test_traffic_without_an_end_shows_its_load_and_no_ending(downlink):
    endless = dataclasses.replace(downlink, packets=2**50)
    summary = encode(endless, {"time_s": 1.94, "progress": 990 / 2**50}).summary
    np.testing.assert_allclose(summary[0, 4:], [2 * arcsinh(1) - 1, 0], atol=1e-6)


def test_asinh_is_accurate_at_every_size(downlink):
    queued = np.geomspace(1e-6, 1e18, 2000, dtype=np.float32)
    headers = table(downlink.header_fields, *({"queued": value} for value in (*queued, *-queued)))
    features = NativeNetwork(downlink, "shared", 8).encode(headers, np.zeros((0, 10)), np.zeros(4000))
    exact = arcsinh(np.concatenate((queued, -queued)), dtype=float)
    np.testing.assert_allclose(features.summary[:, 3], exact, rtol=3e-7, atol=2e-7)


def test_a_streams_decision_worked_by_hand(streams):
    first = {"gain": 4, "max_rate": 2, "backlog_kibit": 4, "backlog_packets": 2, "needed_rate": 0.75}
    first |= {"kibit_0": 3, "life_0": 0.4, "kibit_1": 1, "life_1": 0.9}
    second = {"gain": 0.25, "backlog_kibit": 6, "backlog_packets": 1, "kibit_0": 6, "life_0": 0.9}
    features = encode(streams, {"arrivals": 1, "arrival_kibit": 5}, first, second)

    # Alone, a stream serves 0, 1 or 2 shares with the chances 1/2, 3/8 and 1/8.
    def lost(shares, rate, slots):
        return 1 + tanh(0.8 * (shares - rate * slots) / sqrt((7 / 8 - 0.625**2) * slots))

    # 3 shares are due within 4 slots, and all 10 within 9.
    groups = [
        [4, 5, 2],
        [arcsinh(1.2) - 0.5, arcsinh(5), arcsinh(2.7), arcsinh(1), arcsinh(2) - 0.5, arcsinh(1.5) - 0.5],
        [2 * arcsinh(1.5) - 1, 1, 1, exp(-1.5), 0.5, 3 * 10 / 18 - 1],
        [3 * 3 / 8 - 1, 3 * 10 / 18 - 1, 0],
        [lost(3, 0.625, 4), lost(4, 0.625, 9), 0],
        [lost(3, 1.25, 4), lost(10, 1.25, 9), 0],
        arcsinh([3, 1, 0, 0, 0, 0]),
        [-0.2, 0.8, 0, 0, 0, 0],
        [3 * 3 / 8, 3 * 4 / 18, 0, 0, 0, 0],
    ]
    ours, theirs = features.summary.reshape(2, -1)
    np.testing.assert_allclose(ours, np.concatenate(groups), atol=1e-6)
    np.testing.assert_allclose(theirs[[0, 2, 11, 15]], [6, 0, -0.5, 3 * 10 / 18 - 1], atol=1e-6)
    assert features.rows is features.counts is None


def test_an_ended_episode_has_finite_features(downlink, streams):
    assert np.isfinite(encode(downlink, {}).summary).all()
    assert np.isfinite(encode(streams, {}).summary).all()
    np.testing.assert_array_equal(encode(streams, {}).summary, encode(streams, {}, {}, {}).summary)


SCENARIOS = {
    "downlink": (12, "downlink-busy"),
    "full-downlink": (40, "downlink-busy", {"users.0.count": 30, "late_packets": "send"}),
    "streams": (150, "streams-busy"),
    "three-streams": (150, "streams-busy", {"streams": 3}, ["spt_split"]),
    "cell": (12, "cell-xr"),
}


@pytest.fixture(scope="module", params=SCENARIOS)
def decisions(request):
    return batch_after(*SCENARIOS[request.param])


@pytest.mark.parametrize(("name", "width"), [("shared", 5), ("shared-actor", 32), ("shared-actor", 70)])
def test_the_forward_pass_is_torchs(decisions, name, width):
    layout, batch = decisions
    th.manual_seed(0)
    networks = models.part(layout.model, "learning").NETWORKS
    name = name if name in networks else "shared"
    network = resolve_name(networks[name])(layout, width)
    for weight in network.requires_grad_(False).parameters():
        weight.normal_(std=width**-0.5)
    features = network.encode(batch)
    scores, values = network(features)

    native = NativeNetwork(layout, name, width)
    native.load({key: weight.numpy() for key, weight in network.state_dict().items()})
    ours, our_values = native.assess(features, batch.masks[:, : scores.shape[1]])
    np.testing.assert_allclose(ours, scores, rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(our_values, values, rtol=1e-4, atol=1e-4)
    np.testing.assert_array_equal(ours.argmax(axis=1), scores.numpy().argmax(axis=1))
    np.testing.assert_array_equal(ours != FORBIDDEN, batch.masks[:, : scores.shape[1]])


@pytest.mark.parametrize(("folder", "crc"), [("downlink-cppo", 722900193), ("streams-cppo", 1257146297)])
def test_stored_weights_give_the_same_bits_on_every_processor(folder, crc):
    """Stored traces of trained policies replay only while these recorded checksums hold."""
    layout, batch = batch_after(60, STORED / folder / "scenario.toml")
    settings = json.loads((STORED / folder / "training.json").read_text())["settings"]
    native = NativeNetwork(layout, settings["network"], settings["width"])
    tensors = load_file(STORED / folder / "checkpoint.safetensors")
    native.load({name.removeprefix("network."): tensor for name, tensor in tensors.items()})
    scores, _ = native.assess(native.encode(batch.headers, batch.rows, batch.row_counts), batch.masks)
    assert zlib.crc32(scores.tobytes()) == crc


def test_only_the_tuned_networks_are_built_in(downlink):
    assert is_built_in("downlink", "shared")
    assert is_built_in("streams", "shared-actor")
    assert not is_built_in("streams", "sharma")
    with pytest.raises(UserError, match="no built-in network 'mlp'"):
        NativeNetwork(downlink, "mlp", 8)


@pytest.mark.parametrize(
    ("constant", "value"), [("mean_rate_pps", 0), ("mean_size_bytes", np.nan), ("p_bad_to_good", -0.1)]
)
def test_a_downlink_that_would_make_every_feature_nan_is_refused(downlink, constant, value):
    constants = downlink.constants | {constant: np.array([value], float)}
    with pytest.raises(UserError, match=constant):
        NativeNetwork(dataclasses.replace(downlink, constants=constants), "shared", 8)


def test_arrays_that_cpp_would_overrun_are_refused(downlink):
    native = copy.deepcopy(NativeNetwork(downlink, "shared", 8))
    headers, rows, masks = np.zeros((2, 3)), np.zeros((4, 10)), np.ones((2, 4), bool)
    for counts in ([2, 3], [5, -1]):
        with pytest.raises(UserError, match="add up to the 4 rows"):
            native.encode(headers, rows, np.array(counts))
    with pytest.raises(UserError, match=r"rows must have the shape \(4, 10\)"):
        native.encode(headers, rows[:, :9], np.array([1, 3]))
    features = native.encode(headers, rows, np.array([1, 3]))
    with pytest.raises(UserError, match="no weights yet"):
        native.assess(features, masks)
    with pytest.raises(UserError, match=r"embed.0.weight must have the shape \(8, 20\)"):
        native.load({"embed.0.weight": np.zeros((20, 8))})
    tensors = load_file(STORED / "downlink-cppo/checkpoint.safetensors")
    native.load({name.removeprefix("network."): tensor for name, tensor in tensors.items()})
    with pytest.raises(UserError, match="too few columns"):
        native.assess(features, masks[:, :3])
    with pytest.raises(UserError, match="no field time_s"):
        NativeNetwork(dataclasses.replace(downlink, header_fields=()), "shared", 8)
