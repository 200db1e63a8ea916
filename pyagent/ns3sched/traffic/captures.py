"""Capture times and lengths on the wire, from pcap and pcapng files.

dpkt's readers give float times and captured lengths, and end quietly at a cut, so we walk the records.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from dpkt import UnpackError, pcap, pcapng

from ns3sched.errors import UserError
from ns3sched.traffic.files import Contents
from ns3sched.traffic.recording import CLOCK_LIMIT_NS, gaps_between

_SECOND_NS = 10**9
Frames = Iterator[tuple[int, int]]  # each frame's time in nanoseconds and its length on the wire


def is_capture(data: Contents) -> bool:
    """Whether a file begins as a capture does, whatever its name."""
    return int.from_bytes(data[:4]) in (*pcap.MAGIC_TO_PKT_HDR, pcapng.PCAPNG_BT_SHB)


def read_capture(path: Path, data: Contents) -> dict[str, Any]:
    """The arrays of a recording of every frame."""
    times: list[int] = []
    sizes: list[int] = []
    walk = _pcapng_frames if int.from_bytes(data[:4]) == pcapng.PCAPNG_BT_SHB else _pcap_frames
    try:
        for time, size in walk(data):
            if times and time < times[-1]:
                raise UserError("it is earlier than the frame before it; `reordercap` sorts a capture")
            if size == 0 or (times and time - times[0] >= CLOCK_LIMIT_NS):
                raise ValueError("no frame is empty, or a century late")
            times.append(time)
            sizes.append(size)
    except (UnpackError, struct.error, LookupError, ValueError) as error:
        problem = error if isinstance(error, UserError) else "the capture is damaged or cut short"
        raise UserError(f"{path}, frame {len(times) + 1}: {problem}") from error
    if not times:
        raise UserError(f"{path} has no frames")
    since_first = np.fromiter((time - times[0] for time in times), np.int64)
    return {"gap_ns": gaps_between(since_first), "size_bytes": np.array(sizes, np.int64)}


def _pcap_frames(data: Contents) -> Frames:
    offset = pcap.FileHdr.__hdr_len__
    magic = pcap.FileHdr(data[:offset]).magic
    tick_ns = 1 if magic in (pcap.TCPDUMP_MAGIC_NANO, pcap.PMUDPCT_MAGIC_NANO) else 1000
    record = struct.Struct(pcap.MAGIC_TO_PKT_HDR[magic].__hdr_fmt__)
    while offset < len(data):
        seconds, ticks, captured, length = record.unpack_from(data, offset)[:4]
        offset += record.size + captured
        if offset > len(data):
            raise ValueError("the frame runs past the end")
        yield seconds * _SECOND_NS + ticks * tick_ns, length


def _pcapng_frames(data: Contents) -> Frames:
    offset = 0
    while offset < len(data):
        if int.from_bytes(data[offset : offset + 4]) == pcapng.PCAPNG_BT_SHB:
            big = int.from_bytes(data[offset + 8 : offset + 12]) == pcapng.BYTE_ORDER_MAGIC
            interface_block = pcapng.InterfaceDescriptionBlock if big else pcapng.InterfaceDescriptionBlockLE
            order = ">" if big else "<"
            block_start, packet = struct.Struct(f"{order}II"), struct.Struct(f"{order}8xIII4xI")
            clocks: list[tuple[int, int]] = []
        kind, size = block_start.unpack_from(data, offset)
        # A block ends with its size again.
        if size < 12 or data[offset + size - 4 : offset + size] != data[offset + 4 : offset + 8]:
            raise ValueError("the block is not whole")
        if kind == pcapng.PCAPNG_BT_EPB:
            interface, high, low, length = packet.unpack_from(data, offset)
            per_second, origin_ns = clocks[interface]
            yield origin_ns + ((high << 32 | low) * _SECOND_NS + per_second // 2) // per_second, length
        elif kind == pcapng.PCAPNG_BT_IDB:
            clocks.append(_clock(interface_block(data[offset : offset + size]), order))
        elif kind in (pcapng.PCAPNG_BT_SPB, pcapng.PCAPNG_BT_PB):
            raise UserError("its block has no time, or is of an obsolete kind that `editcap` writes anew")
        offset += size


def _clock(interface: Any, order: str) -> tuple[int, int]:
    """An interface's ticks a second, and the time of its tick 0."""
    options = {option.code: option.data for option in interface.opts}
    (resolution,) = options.get(pcapng.PCAPNG_OPT_IF_TSRESOL, [6])
    (origin_s,) = struct.unpack(f"{order}q", options.get(pcapng.PCAPNG_OPT_IF_TSOFFSET, bytes(8)))
    binary, exponent = divmod(resolution, 128)
    return (2 if binary else 10) ** exponent, origin_s * _SECOND_NS
