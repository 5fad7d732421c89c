"""clqmem report --format trace. Its times are microseconds."""
import json

import pytest

import charted
from harness import KIB, MIB, sample


class Trace:
    def __init__(self, path):
        self.events = json.loads(path.read_text(encoding="utf-8"))["traceEvents"]

    def of(self, **fields):
        return [event for event in self.events if fields.items() <= event.items()]

    def counter(self, name, unit):
        return [(event["ts"], event["args"][unit])
                for event in self.of(ph="C", name=name) if unit in event["args"]]

    def slices(self, category):
        """(track, name, start, duration), with the times in milliseconds."""
        tracks = {event["tid"]: event["args"]["name"] for event in self.of(name="thread_name")}
        return [(tracks[event["tid"]], event["name"], event["ts"] / 1000, event["dur"] / 1000)
                for event in self.of(ph="X", cat=category)]


@pytest.fixture
def trace(tmp_path):
    return lambda *records: Trace(charted.convert(tmp_path, "trace", *records))


def test_memory_counters_follow_the_timeline(trace):
    found = trace(charted.make())
    assert found.counter("host resident: whole process", "(bytes)") == \
        [(step * 100_000, (40 + step) * MIB) for step in range(21)]
    assert found.counter("device: buffers", "(bytes)") == [(0, 512 * MIB)]
    assert found.counter("host allocated: pending commands", "(bytes, estimate)")[-1] == \
        (2_000_000, 20000 * KIB)
    assert not found.of(name="host allocated: pinned buffers")


def test_a_level_covers_the_time_before_its_point_and_names_its_basis(trace):
    found = trace(charted.make())
    assert found.counter("queue 2", "depth (upper bound)") == [(0, 0), (400_000, 7), (500_000, 0)]
    assert found.counter("queue 2", "held (bytes, estimate)")[1] == (400_000, 7 * KIB)
    assert found.counter("queue 1 (compute)", "depth")[-1] == (1_900_000, 20000)
    assert found.counter("queue 1 (compute)", "unflushed")[-1] == (1_900_000, 20020)


def test_findings_and_phases(trace):
    found = trace(charted.make())
    (finding,) = found.of(ph="i", cat="finding")
    assert (finding["name"], finding["ts"]) == ("warning: backlog", 900_000)
    assert finding["args"]["fix"] == "wait on an older event"
    assert finding["args"]["what"] == "backlog at solver.c:41 in step"
    assert found.slices("phase") == [("phases", "load", 0, 400), ("phases", "solve", 400, 1600)]


def test_the_last_phase_has_no_length_where_later_marks_were_dropped(trace):
    record = charted.make()
    record["phases"][0]["entered"] = 500
    assert [event["ph"] for event in trace(record).of(cat="phase")] == ["X", "i"]


def test_spans_that_overlap_get_threads_of_their_own(trace):
    found = trace(charted.make())
    assert found.slices("device") == [("queue 1 (compute) on the device", "relax", 100, 500),
                                      ("queue 1 (compute) on the device", "relax", 1000, 800),
                                      ("queue 2 on the device", "norm", 450, 250),
                                      ("queue 2 on the device", "halo", 600, 300)]
    first, second, norm, halo = (event["tid"] for event in found.of(cat="device"))
    assert first == second and len({first, norm, halo}) == 3


def test_records_with_one_pid_stay_apart_on_one_clock(trace):
    found = trace(charted.make(0, warned=False), charted.make(70))
    processes = found.of(name="process_name")
    assert [event["args"]["name"] for event in processes] == \
        ["node1 rank 70: ./solver --fast", "node0 rank 0: ./solver --fast"]
    assert [found.of(name="load", pid=event["pid"])[0]["ts"] for event in processes] == [70_000, 0]


def test_hostile_text_stays_text(trace):
    found = trace(charted.hostile(charted.make()))
    assert {event["name"] for event in found.of(ph="X")} == {charted.HOSTILE_SHOWN}
    assert found.of(cat="finding")[0]["args"]["message"] == charted.HOSTILE_SHOWN


def test_the_spans_of_a_real_run_add_up_to_its_device_time(trace, run):
    result = run(sample("two-queues"), env={"CLQMEM_TIMING": 1})
    slices = trace(result.record_path).slices("device")
    (kernel,) = result.record["kernels"]
    assert {track for track, *_ in slices} == {"queue 1 on the device", "queue 2 on the device"}
    assert len(slices) == kernel["launches"]
    assert sum(ms for *_, ms in slices) == pytest.approx(kernel["device_ns"] / charted.MS, rel=0.01)
