import gzip
import itertools
import struct
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ns3sched.errors import UserError
from ns3sched.scenario import load_scenario
from ns3sched.traffic.sources import read_recording

NUMBERED = {"time": 1, "size": 2}
INPUTS = Path(__file__).with_name("inputs")
MS, S = 10**6, 10**9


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
        ("Packet size over time\nTime (msec),Size (bytes)\n0,100\n250,1200\n250,60\n", {}),
        ("time,bits\n0,800\n250000,9600\n250000,480\n", {"time_unit": "us"}),
        ("2024-03-09 23:59:59.9,100\n2024-03-10 00:00:00.15,1200\n2024-03-10T00:00:00.150,60\n", NUMBERED),
        ("23:59:59.9 100\n0:00:00.15 1200\n00:00:00.150 60\n", NUMBERED),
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
    with pytest.raises(UserError, match=rf"x\.csv,? {message}"):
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
        ("time,size_bytes\n0,1\n1,1", {}, "time column states no unit: give time_unit"),
        ("time_ms,time_us,size_bytes\n0,0,1", {}, "two columns are named time_ms and time_us"),
        ("10:00:00,x\n10:00:01,5\n10:00:02,5", NUMBERED, "line 1: '10:00:00,x' is neither a title"),
        ("10:00:01,5\n10:00:00,5", NUMBERED, "line 2: the time '10:00:00' is earlier"),
        ("23:59:58,5\n00:00:01,5\n23:59:59,5", NUMBERED, "line 3: the time '23:59:59' is earlier"),
        ("01/02/2024 10:00:00,5\n01/02/2024 10:00:01,5", NUMBERED, "line 1: .* time_format"),
        ("2024-03-09 10:00:00Z,5\n2024-03-09 10:00:01,5", NUMBERED, "line 2: .* cannot be read as a date"),
        ("202403091059,5\n202403091100,5", {**NUMBERED, "time_unit": "s"}, "line 1: .* time_format"),
        ("20240331,5\n20240401,5", NUMBERED, "line 1: .* time_format"),
        ("10:00:00,5", {**NUMBERED, "time_format": "%Q"}, "line 1: .* time_format"),
        ("100000250,5", {**NUMBERED, "time_format": "%H%M%S%f"}, "%3f, %6f or %9f"),
        ("", {"time": 1, "interval_ms": 2}, "either time or interval_ms"),
        ("", {"interval_ms": 0}, "from 1e-6"),
        ("1700000000000,5\n1700000000020,5", NUMBERED, "line 1: .* too large, read in s: give time_unit"),
        ("n/a,12\n14,12\n14,9", {"interval_ms": 1, "size": 1}, "line 1: 'n/a,12' is neither a title"),
        (",12\n14,12\n14,9", {"interval_ms": 1, "size": 1}, "line 1: ',12' is neither a title"),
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


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("name", "layout", "gaps", "rates_kbps"),
    [
        ("iperf2.csv", {}, [S] * 4, [4000, 5000, 3000, 6000]),
        ("iperf2.csv", {"time": 1, "rate": 2, "time_unit": "s"}, [S] * 4, [4000, 5000, 3000, 6000]),
        (
            "link.down",
            {"format": "mahimahi", "window_ms": 1},
            [MS] * 10,
            [24000, 12000, 0, 36000, 0, 0, 0, 0, 12000, 12000],
        ),
        ("link.down", {"format": "mahimahi", "window_ms": 4}, [4 * MS, 4 * MS, 2 * MS], [18000, 0, 12000]),
        ("link.down", {"format": "mahimahi"}, [5 * MS] * 2, [9600] * 2),
        (
            "drive-test.csv",
            {"time_format": "%Y.%m.%d_%H.%M.%S", "rate": "DL_bitrate", "rate_unit": "kbps"},
            [S, S, 2 * S, 4 * S // 3],
            [7000, 6500, 0, 12000],
        ),
        ("cqi-each-ms.csv", {"interval_ms": 1, "rate": 1}, [MS] * 4, [13000, 14000, 14000, 13000]),
        ("cqi-each-ms.csv", {"interval_ms": 1, "rate": 2}, [MS] * 4, [12000, 12000, 9000, 7000]),
        (
            "cqi-each-ms.csv",
            {"interval_ms": 1, "rate": 1, "decimal": ","},
            [MS] * 4,
            [13120, 14120, 14900, 13700],
        ),
        ("rates-in-ms.csv", {}, [250 * MS] * 3, [8000, 2000, 5000]),
    ],
)
def test_link_rates_as_they_are_published(read, name, layout, gaps, rates_kbps, packed):
    content = (INPUTS / name).read_bytes()
    content, name = (gzip.compress(content), f"{name}.gz") if packed else (content, name)
    rates = [rate * 1000 for rate in rates_kbps]
    assert read(content, "rate_trace", name, **layout) == {"gap_ns": gaps, "rate_bps": rates}


def test_wiresharks_export_with_dates(read):
    assert read((INPUTS / "export-with-dates.csv").read_bytes()) == {
        "gap_ns": [1_999_750, 20_000_000, 10_999_875],
        "size_bytes": [58, 1514, 66],
    }


@pytest.mark.parametrize(
    ("first", "second", "layout"),
    [
        ("2024-03-31T01:59:59.999999999+01:00", "2024-03-31T03:00:00.25+02:00", {}),
        ("2024/02/29 23:59:59,999999999", "2024/03/01 00:00:00,25", {}),
        ("20241231T235959.999999999Z", "20250101T000000.25Z", {}),
        ("23:59:59,999999999", "00:00:00,25", {}),
        ("115959.999999999 PM", "120000.25 AM", {"time_format": "%I%M%S%.f %p"}),
        ("01/02/2024 23:59:59.999999999", "02/02/2024 00:00:00.25", {"time_format": "%d/%m/%Y %H:%M:%S.%f"}),
        ("Mar  9, 2024 23:59:59.999999999", "Mar 10, 2024 00:00:00.25", {"time_format": "%b %e, %Y %T%.f"}),
        ("20240309101559", "20240559101560", {"time_unit": "ns"}),
    ],
)
def test_dates_keep_every_nanosecond(read, first, second, layout):
    assert read(f"Timestamp;Length\n{first};1\n{second};1", **layout)["gap_ns"][0] == 250_000_001


def test_format_1_keeps_the_rate_records_that_its_episodes_may_start_at(tmp_path):
    (tmp_path / "r.csv").write_text("time_s,rate_mbps\n0,1\n1,2\n1,3\n")
    old = load_scenario({"format": 1, "rate_trace": tmp_path / "r.csv"})
    assert old.recordings["rate_trace"].rate_bps.tolist() == [10**6, 2 * 10**6, 3 * 10**6]
    assert load_scenario(old, {"format": 2}).recordings["rate_trace"].rate_bps.tolist() == [10**6, 3 * 10**6]


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        ("1\n5\n4\n", {}, "line 3: the time '4' is earlier"),
        ("1,8\n2,8\n", {}, "a Mahimahi file has one"),
        ("0\n", {}, "spans no time"),
        ("1700000000000\n", {}, "line 1: .* past 10,000,000 windows"),
        ("1\n", {"window_ms": 0.5}, "a whole number"),
        ("1\n", {"rate": 1}, "unknown key rate"),
    ],
)
def test_a_wrong_mahimahi_file_is_refused(read, content, layout, message):
    with pytest.raises(UserError, match=message):
        read(content, "rate_trace", format="mahimahi", **layout)


def test_gzip_is_unpacked_whole_and_within_a_limit(read, monkeypatch):
    capture = pcap("<", 0xA1B2C3D4, [(0, 0, 70), (1, 0, 80)])
    packed = gzip.compress(capture)
    assert read(packed, name="x.pcap.gz") == read(capture)
    for damaged in (packed[:-3], packed[:-8] + bytes(8), packed[:10] + b"\xff" * 9, capture):
        with pytest.raises(UserError, match=r"x\.gz is not a whole gzip file"):
            read(damaged, name="x.gz")
    monkeypatch.setattr("ns3sched.traffic.files._MOST_IN_MEMORY", 2**20)
    with pytest.raises(UserError, match="more than 1 MiB: unpack it"):
        read(gzip.compress(bytes(2**20)) * 4096, name="x.gz")
    # A file that is not packed has no such limit.
    long = pcap("<", 0xA1B2C3D4, [(second, 0, 70) for second in range(60_000)])
    assert read(long)["size_bytes"] == [70] * 60_000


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
        (b"\xd4\xc3\0\0", "is neither a text table nor a capture"),
    ],
    ids=itertools.count(),
)
def test_a_wrong_capture_is_refused_with_its_frame(read, content, message):
    with pytest.raises(UserError, match=rf"x\.pcap,? {message}"):
        read(content, name="x.pcap")
