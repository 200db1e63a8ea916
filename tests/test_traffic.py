import itertools
import struct
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ns3sched.errors import UserError
from ns3sched.traffic.sources import read_recording

NUMBERED = {"time": 1, "size": 2}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traffic")

    def read(content, key="trace", name="x.csv", **layout):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        recording = read_recording(key, {"file": str(folder / name), **layout})
        return {name: values.tolist() for name, values in recording.columns().items()}

    return read


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ("time_s,size_bytes\n0,100\n0.25,1200\n0.25,60", {}),
        ("\ufeffTIME_S;Size_Bytes\r\n0;100\r\n0,25;1.200\r\n0,25;60\r\n;\r\n", {}),
        ("time_s\tsize_bytes\r0\t100\r0,25\t1 200\r2,5e-1\t60".encode("utf-16"), {}),
        ('sep=,\nRun,7\n\n"Time (s)","Size (bytes)"\n"0","100"\n# pause\n"0.25","1,200"\n.25,60.0\n', {}),
        ("# time_s size_bytes\n  5   100\n5.25\t1.2e3\n5.25 60 \n", {}),
        ('#,size_bytes , time_s,note\n1,100,-1,"two\nlines"\n2,1200,-0.75\n3,60,-0.75,5" disk,\n', {}),
        ("1700000000,000001 100\n1700000000,250001 1200\n1700000000,250001 60\n", NUMBERED),
        ("My capture\ntime_ms|size_bits\n0|800\n250|9600\n250|479\n", NUMBERED),
        ("0 , 7 , 100\n0.25 , 7 , 1200\n0.25 , 7 , 60\n", {"time": 1, "size": 3}),
        ("0;100\n250;1.200\n250;60\n", {**NUMBERED, "time_unit": "ms", "decimal": ","}),
        (
            '"No.","Time","Length","Info"\n"1","0.0","100","a, b"\n"2","0.25","1200",""\n"3","0.25","60","c"',
            {"time": "Time", "size": "Length"},
        ),
    ],
)
def test_tables_as_people_save_them(read, content, layout):
    assert read(content, **layout) == {"gap_ns": [250_000_000, 0, 125_000_000], "size_bytes": [100, 1200, 60]}


@given(st.lists(st.integers(0, 10**12), min_size=1, max_size=8).filter(any), st.integers(0, 2 * 10**18))
def test_epoch_times_keep_every_nanosecond(read, gaps, start):
    rows = "".join(f"{Decimal(time).scaleb(-9)},1\n" for time in itertools.accumulate(gaps, initial=start))
    assert read(rows, **NUMBERED)["gap_ns"][:-1] == gaps


def test_halves_round_up_and_a_gap_file_keeps_its_last_gap(read):
    assert read("0.0005,12\n0.0025,1\n7,11\n", gap=1, size=2, time_unit="us", size_unit="bits") == {
        "gap_ns": [1, 3, 7000],
        "size_bytes": [2, 1, 1],
    }


def test_deadlines_and_rates(read):
    table = "deadline_ms,time_s,size_bytes\n0.5,0,1\n20,1,2\n"
    assert read(table)["deadline_ns"] == [500_000, 20_000_000]
    assert "deadline_ns" not in read(table, deadline=False)
    assert read("time_s;rate_mbps\n0;1,000\n1,500;0\n", "rate_trace") == {
        "gap_ns": [1_500_000_000] * 2,
        "rate_bps": [1_000_000, 0],
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,5\n\n# remark\n0.5,5", "line 5: the time '0.5' is earlier"),
        ("0,5\n1,-5", "line 3: the size '-5' is negative"),
        ("0,0\n1,5", "line 2: the size '0' is less than 1"),
        ("0,5\n1,", "line 3: the size is empty"),
        ("0,5\n#N/A,5", "line 3: the time '#N/A' is not a number"),
        ("0,5\nnan,5", "line 3: the time 'nan' is not a number"),
        ("0,5\n1e30,5", "line 3: the time '1e30' is too large"),
        ("0,5\n1700000000000,5", "line 3: .* is too large, read in s"),
        ("0,5\n0,5,5", "line 3: the table is 2 cells wide, this row 3"),
        ("0,5\n1", "line 3: the table is 2 cells wide, this row 1"),
        ('0,5\n"1,5\n2,5', "line 3: a quotation mark"),
        ('0,5\n1,"1,500"', "line 3: the size '1,500' may hold a fraction or thousands"),
        ("0,5\n1,1.500", "line 3: the size '1.500' may hold a fraction or thousands"),
        ('0.5,5\n"0,75",5', "line 3: .* does not fit the file's decimal mark"),
        ("\n", "has no rows"),
        ("3,5\n3,6", "spans no time"),
        ("3,5", "spans no time"),
    ],
)
def test_a_wrong_row_is_refused_with_its_line(read, rows, message):
    with pytest.raises(UserError, match=rf"^trace: .*x\.csv,? {message}"):
        read("time_s,size_bytes\n" + rows)


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        ("0,5\n1,5", {}, "line 1: expected a header with the columns time_s and size_bytes"),
        ("0,5\ntime_s,size_bytes\n1,5\n2,5", {}, "line 1: '0,5' is neither a title nor a row"),
        ("x,5\n1,5\n2,5", NUMBERED, "line 1: 'x,5' is neither a title nor a row"),
        ('0,5,a\n1,5,"\n2,5,"\n3,5,b', NUMBERED, "line 2: a quotation mark is not closed"),
        ("0 5 9\n1 9\n", NUMBERED, "line 2: the table is 3 cells wide"),
        ("time_s,size_bytes,Time_s\n0,1,2", {}, "two columns are named time_s"),
        ("0,5\n1,5", {"time": 1, "size": 3}, "has numbers in columns 1 and 3"),
        ("1,5\n2,5", {"time": 1, "size": 1}, "a column of their own"),
        ("time_s,size_bytes,deadline_ms\n0,1,0\n1,1,1", {}, "line 2: the deadline '0' leaves no time"),
        ("PK\3\4\0\0", {}, "save it as CSV"),
        ("", {"time": 0}, "its number from 1"),
        ("", {"time": 1, "gap": 2}, "either time or gap"),
        ("", {"size_unit": "kb"}, "must be one of 'bytes', 'bits'"),
        ("", {"rate": 2}, "unknown key rate"),
    ],
)
def test_a_wrong_layout_is_refused(read, content, layout, message):
    with pytest.raises(UserError, match=message):
        read(content, **layout)


def pcap(order, magic, frames):
    header = struct.pack(f"{order}IHHiIII", magic, 2, 4, 0, 0, 4, 1)
    return header + b"".join(struct.pack(f"{order}IIII4x", s, ticks, 4, size) for s, ticks, size in frames)


def pcapng(order, interfaces, frames):
    def block(kind, body):
        return (
            struct.pack(f"{order}II", kind, len(body) + 12) + body + struct.pack(f"{order}I", len(body) + 12)
        )

    blocks = [block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1))]
    for resolution, origin in interfaces:
        blocks.append(
            block(1, struct.pack(f"{order}HHIHHB3xHHq4x", 1, 0, 4, 9, 1, resolution, 14, 8, origin))
        )
    for interface, ticks, size in frames:
        blocks.append(block(6, struct.pack(f"{order}IIIII4x", interface, *divmod(ticks, 2**32), 4, size)))
    return b"".join([*blocks, block(5, bytes(12))])


@pytest.mark.parametrize("order", "<>")
def test_captures_give_exact_times_and_lengths_on_the_wire(read, order):
    frames = [(1_700_000_000, 999_999, 1514), (1_700_000_001, 2, 60)]
    assert read(pcap(order, 0xA1B2C3D4, frames)) == {"gap_ns": [3000, 3000], "size_bytes": [1514, 60]}
    assert read(pcap(order, 0xA1B23C4D, frames))["gap_ns"][0] == 999_000_003
    # Nanoseconds, then quarter seconds from an origin, then a second section in microseconds.
    sections = pcapng(order, [(9, 0), (128 + 2, 1_700_000_000)], [(0, 17 * 10**17 + 1, 70), (1, 1, 80)])
    sections += pcapng("<", [(6, 0)], [(0, 17 * 10**14 + 250_001, 90)])
    assert read(sections) == {"gap_ns": [249_999_999, 1000, 125_000_500], "size_bytes": [70, 80, 90]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pcap("<", 0xA1B2C3D4, [(0, 0, 9), (1, 0, 9)])[:-1], "frame 2: the capture is damaged or cut short"),
        (pcap("<", 0xA1B2C3D4, [(0, 0, 9), (1, 0, 9)])[:-9], "frame 2: the capture is damaged or cut short"),
        (pcapng("<", [(6, 0)], [(0, 0, 9), (0, 1, 9)])[:-25], "frame 2: the capture is damaged or cut short"),
        (pcapng("<", [], [(0, 0, 9)]), "frame 1: the capture is damaged"),
        (pcap("<", 0xA1B2C3D4, [(1, 0, 9), (0, 0, 9)]), "frame 2: it is earlier"),
        (pcap("<", 0xA1B2C3D4, []), "has no frames"),
        (b"time_s,size_bytes", "does not begin as a pcap"),
    ],
    ids=itertools.count(),
)
def test_a_wrong_capture_is_refused_with_its_frame(read, content, message):
    with pytest.raises(UserError, match=rf"x\.pcap,? {message}"):
        read(content, name="x.pcap")
