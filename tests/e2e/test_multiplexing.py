"""Multiplexing, in synthesized pipe-form files, since test machines may lack hardware counters."""

import struct

import pytest
from support import codes, report

HARDWARE, SOFTWARE = 0, 1


def record(kind, body):
    return struct.pack("<IHH", kind, 2, 8 + len(body)) + body


def profile(event_type, running):
    """One event with a counter on each of two CPUs, enabled for 1000 ns."""
    sample_type = 1 | 2 | 4 | 16 | 64  # IP, TID, TIME, READ, ID
    read_format = 1 | 2 | 4  # both times, ID
    attr = struct.pack("<IIQQQQ", event_type, 128, 0, 1000, sample_type, read_format)
    data = b"PERFILE2" + struct.pack("<Q", 16)
    data += record(64, attr.ljust(128, b"\0") + struct.pack("<QQ", 1, 2))
    for counter, time in enumerate(running, 1):
        fields = (0x1000, 7, 7, counter, counter, 500, 1000, time, counter)
        data += record(9, struct.pack("<QIIQQQQQQ", *fields))
    return data


@pytest.mark.parametrize(
    "event_type, running, ratio",
    [(HARDWARE, (250, 150), "40%"), (HARDWARE, (600, 400), None), (SOFTWARE, (250, 150), None)],
)
def test_ratio_is_over_all_counters(tmp_path, event_type, running, ratio):
    (tmp_path / "perf.data").write_bytes(profile(event_type, running))
    document = report(cwd=tmp_path)
    assert document["profile"]["samples"] == 2
    assert ("multiplexed" in codes(document)) == bool(ratio)
    assert not ratio or f"only {ratio} " in str(document["problems"])
