"""Small cells, for the tests of the fast model and of ns-3's LTE."""

import polars as pl

from playing import MS, open_worlds, trace

SHORT = {"packets": 200}


def user(size_bytes, deadline_ms=50, gap_ms=100, **keys):
    """Regular packets, the first after one gap, on a channel that by default always gives CQI 15."""
    channel = {} if "snr_trace" in keys else {"snr_db": 30, "doppler_hz": 0}
    traffic = {"gap_ms": gap_ms, "phase": "aligned", "size_bytes": size_bytes, "deadline_ms": deadline_ms}
    return traffic | channel | keys


def cell(packets, *users, **keys):
    return {"model": "cell", "packets": packets, "users": list(users), **keys}


def dips(folder, *slots, snr_db=10):
    """The keys of a channel that is perfect but for these slots."""
    path = folder / f"dips{slots}.csv"
    path.write_text("snr\n" + "".join(f"{snr_db}\n" if slot in slots else "30\n" for slot in range(400)))
    return {"snr_trace": {"file": str(path), "interval_ms": 1}, "trace_start": "first"}


def tables_of(scenario, policy, overrides=None, episodes=1):
    with open_worlds(scenario, 1, overrides) as worlds:
        return {name: pl.DataFrame(table) for name, table in trace(worlds, policy, episodes).items()}


def ends_ms(tables):
    return (tables["packets"].sort("packet")["end_ns"] / MS).to_list()


def grants_of(tables, *columns):
    return tables["grants"].sort("slot", "link").select(columns).rows()
