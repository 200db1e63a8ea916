"""What the shared downlink network is told about each packet and each decision, scaled by the scenario."""

import numpy as np

from ns3sched.agents.features import Features, columns, first_rows, squash
from ns3sched.bridge.layout import Layout
from ns3sched.models.downlink.packet_table import PacketTable

# The scenario's mean arrival rate counts for this many packets against those that the episode has shown.
PRIOR_PACKETS = 20


class PacketEncoder:
    """Features that name no user and no row, so that one policy serves any number of either."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        constants = layout.constants
        self.slot_s = layout.slot_ns / 1e9
        self.send_late = bool(constants["send_late"])
        self.on_time_reward = bool(constants["on_time_reward"])

        arrivals = constants["mean_rate_pps"] * self.slot_s
        self.arrivals_a_slot = float(arrivals.sum())
        shares = arrivals / self.arrivals_a_slot
        good_bps, bad_bps = constants["good_bps"], constants["bad_bps"]
        best_bps = np.maximum(np.maximum(good_bps, bad_bps), 1)
        mean_airtime = 8 * constants["mean_size_bytes"] / best_bps / self.slot_s
        # A packet holds the link to the end of its last slot: half a slot more on average, and at least one.
        self.service_slots = float(shares @ np.maximum(mean_airtime + 0.5, 1))
        self.deadline_slots = max(float(shares @ constants["mean_deadline_slots"]), 1.0)

        to_bad, to_good = constants["p_good_to_bad"], constants["p_bad_to_good"]
        self.user_table = columns(
            good_bps / best_bps, to_bad, to_good, np.log1p(-np.minimum(to_good, 0.999)), arrivals
        ).T.copy()

    def __call__(self, observations: np.ndarray) -> Features:
        packets = PacketTable(self.layout, observations)
        best_share, to_bad, to_good, log_stay_bad, arrivals = self.user_table[
            :, packets["user"].astype(np.int64)
        ]
        time_left, airtime = packets["time_left"], packets["airtime"]
        feasible, good, can_send = packets["feasible"], packets["good"], airtime > 0
        best_airtime = packets["good_airtime"] * best_share
        best_airtime = np.where(can_send, np.minimum(airtime, best_airtime), best_airtime)
        # Slot starts, this one included, at which the packet could still leave on time: at best, and as now.
        chances = np.maximum(np.floor(time_left - best_airtime) + 1, feasible)
        chances_now = np.maximum(np.floor(time_left - airtime) + 1, 1) * feasible
        alive = chances > 0
        busy, best_busy = np.ceil(airtime), np.ceil(best_airtime)
        work = best_busy * alive
        room = chances - _sum_before(work, packets)
        ready = good * feasible
        free = packets["buffer_free"]

        deadline, service = self.deadline_slots, self.service_slots
        rows = columns(
            good,
            feasible,
            alive,
            squash(chances / deadline),
            _nearness(chances, 1.5) * alive,
            _nearness(chances, 3 * service) * alive,
            _nearness(chances_now, 1.5) * feasible,
            squash(chances_now / deadline),
            squash(busy / service) - 1,
            squash(best_busy / service) - 1,
            squash(np.maximum(time_left, 0) / deadline),
            squash(room / deadline),
            _nearness(np.maximum(room, 1), 2 * service) * alive,
            squash(_sum_before(ready, packets)),
            squash(_others_doomed(chances, busy, packets)),
            np.exp(log_stay_bad * np.clip(chances - 1, 0, -20 / np.minimum(log_stay_bad, -1e-9)))
            * (1 - good),
            np.sqrt(np.where(good, to_bad, to_good)),
            to_good / np.maximum(to_bad + to_good, 1e-9),
            1 / (1 + free),
            np.minimum(arrivals * time_left.clip(1) / (1 + free) ** 2, 1),
        )

        allowed = np.zeros((len(observations), self.layout.actions), dtype=bool)
        allowed[:, 0] = True
        allowed[packets.decision, packets.row + 1] = can_send if self.send_late else feasible
        queued = self.layout.field(observations, "queued")
        unoffered = np.rint((1 - self.layout.field(observations, "progress")) * self.layout.packets)
        doomed = packets.total(~alive)
        outlook = queued + unoffered - doomed if self.on_time_reward else -doomed
        summary = columns(
            squash(queued - doomed) - 1,
            squash(packets.total(work) / deadline),
            squash(packets.total(ready)),
            squash(queued - packets.counts),
            *self._coming_load(observations, unoffered),
        )
        return Features(summary, allowed, outlook.astype(np.float32), rows, packets.counts)

    def _coming_load(self, observations: np.ndarray, unoffered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The load that this episode has shown, and whether its arrivals are about to stop."""
        slots = self.layout.field(observations, "time_s") / self.slot_s
        offered = self.layout.packets - unoffered
        rate = (offered + PRIOR_PACKETS) / (slots + PRIOR_PACKETS / self.arrivals_a_slot)
        ending = _nearness(unoffered + 1, 1 + 3 * self.deadline_slots * self.arrivals_a_slot)
        return 2 * squash(rate * self.service_slots) - 1, ending


def _nearness(count: np.ndarray, scale: float) -> np.ndarray:
    """1 at a count of 1, falling towards 0. The floor keeps out subnormal floats, which are slow."""
    return np.exp(np.maximum((1 - count) / scale, -20))


def _sum_before(values: np.ndarray, packets: PacketTable) -> np.ndarray:
    """For each packet, the sum over the packets of its decision that have earlier deadlines."""
    before = values.cumsum(dtype=np.float64) - values
    return (before - before[np.arange(len(values)) - packets.row]).astype(np.float32)


def _others_doomed(chances: np.ndarray, busy: np.ndarray, packets: PacketTable) -> np.ndarray:
    """For each packet, how many others would lose their last chance while it is on the air."""
    longest = float(busy.max(initial=0)) + 1
    offsets = packets.decision * (longest + 1)
    ordered = np.sort(offsets + np.where(chances > 0, np.minimum(chances, longest), longest))
    doomed = ordered.searchsorted(offsets + busy, side="right") - first_rows(packets.counts)[packets.decision]
    return doomed - ((chances > 0) & (chances <= busy))
