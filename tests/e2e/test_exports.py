"""Folded stacks and pprof, each through its real reader; and how a format is chosen."""
import gzip
import json
import os
import re

import pytest

from harness import KIB, MIB, program
from readers import AWKWARD, PRINTABLE, flame_graph, mpi_job, pprof, pprof_top
from records import VERSION_1, clqmem, frame, owned, owner, write_record

STACK = frame(4, "make", "/src/app.py"), frame(9, "main", "/src/app.py")


@pytest.fixture
def record(tmp_path):
    """A discrete device, and one that uses the host's memory."""
    return write_record(tmp_path / "r.json", **owned(
        owner(100, *STACK, peak_bytes=1000),
        owner(0, STACK[1], cause="command", peak_bytes=200, site={"sampled": True}),
        owner(30, cause="driver"),
        owner(4, cause="kernel", folded=2),
        owner(5000, *STACK, device_index=0, name="weights", peak_bytes=7000),
        owner(60000, *STACK, device_index=1),
        devices=[{}, {"name": "cpu", "own_memory": False}]))


def folded(*words):
    return clqmem("report", "--format", "folded", *words).stdout


def to_pprof(folder, *words):
    clqmem("report", "-o", folder / "out.pprof", *words)
    return folder / "out.pprof"


def total(path, *options):
    return sum(flat for flat, _ in pprof_top(path, *options).values())


def test_folded_has_a_line_for_each_owner_of_a_place_and_a_moment(record):
    stack = "main (app.py:9);make (app.py:4)"
    rest = {"driver 30", "[smaller owners];kernel 4"}
    assert set(folded(record).splitlines()) == {
        f"{stack};buffer 1000", "main (app.py:9);command 200", *rest}
    assert set(folded("--at", " END", record).splitlines()) == {f"{stack};buffer 100", *rest}
    assert set(folded("--place=device", record).splitlines()) == {
        f'{stack};"weights";buffer 7000', f"{stack};buffer 60000"}


def test_estimates_and_imagined_devices_are_named(record, tmp_path):
    assert "200 B of the 1.2 KiB are estimated" in clqmem("report", "-ffolded", record).stderr
    assert clqmem("report", "-ffolded", "--at=end", record).stderr == ""
    assert "a discrete device" in clqmem("report", "-ffolded", "--place=device", record).stderr
    path = to_pprof(tmp_path, record)
    assert "200 B of the 8.0 KiB are estimated" in pprof(path, "-comments")
    assert total(path, "-tagfocus=basis=sampled") == 200


def test_pprof_has_both_moments_and_labels_and_counts_nothing_twice(record, tmp_path):
    path = to_pprof(tmp_path, record)
    assert gzip.decompress(path.read_bytes())
    assert pprof_top(path) == {"make /src/app.py:4": (8000, 8000), "[no line]": (30, 30),
                               "main /src/app.py:9": (200, 8200), "[smaller owners]": (4, 4)}
    assert total(path, "-sample_index=inuse_space") == 5134
    assert total(path, "-tagfocus=place=host") == 1234
    assert total(path, "-tagfocus=cause=buffer") == 8000
    assert total(path, "-tagfocus=name=weights") == total(path, "-tagfocus=device=gpu") == 7000
    assert total(to_pprof(tmp_path, "--at=end", "--place=host", record)) == 134
    assert total(to_pprof(tmp_path, "--place=device", record)) == 67000


def test_a_real_job_adds_up_in_both_readers(run, tmp_path):
    records = mpi_job(run, 3)
    peaks = sum(json.loads(path.read_text())["host"]["peak_bytes"] for path in records)
    assert flame_graph(folded(*records))["all"] == total(to_pprof(tmp_path, *records)) == peaks

    lines = folded("--place", "device", *records)
    sizes = flame_graph(lines)
    assert len(lines.splitlines()) == 2
    assert sizes["all"] == sizes["buffer"] == 3 * (48 * MIB + 4 * KIB)
    (line,) = [name for name in sizes if re.fullmatch(r"start_tile \(device_full.c:\d+\)", name)]
    assert sizes[line] == sizes['"tiles"'] == 3 * 48 * MIB
    top = pprof_top(to_pprof(tmp_path, "--place", "device", *records))
    assert [flat for name, (flat, _) in top.items() if "start_tile" in name] == [3 * 48 * MIB]


def test_a_buffers_name_stays_text(run, tmp_path):
    record = run(program("room"), "named", env={"BUFFER_NAME": AWKWARD}).record_path
    # flamegraph.pl itself turns angle brackets into round ones.
    shown = PRINTABLE.replace(";", r"\x3b").replace("<i>", "(i)")
    assert flame_graph(folded("--place=device", record))[f'"{shown}"'] == 100 * MIB
    assert f": {PRINTABLE}\n" in pprof(to_pprof(tmp_path, record), "-tags")


def test_frames_stay_text_and_need_no_line(tmp_path):
    record = write_record(tmp_path / "r.json", **owned(owner(
        64, frame(1, AWKWARD, "x;\n.py"), {"module": "/no/lib.so", "offset": 255}, {})))
    name = PRINTABLE.replace(";", r"\x3b")
    assert folded(record) == f"??;?? (lib.so+0xff);{name} (x\\x3b\\x0a.py:1);buffer 64\n"
    assert flame_graph(folded(record))["all"] == 64
    assert set(pprof_top(to_pprof(tmp_path, record))) == {
        "??", "lib.so+0xff /no/lib.so", f"{PRINTABLE} x;\\x0a.py:1"}


def test_many_deep_owners(tmp_path):
    record = write_record(tmp_path / "r.json", **owned(*(
        owner(size, *(frame(size + depth, f"f{depth}") for depth in range(64)))
        for size in range(1, 1025))))
    assert len(folded(record, record).splitlines()) == 1024
    assert total(to_pprof(tmp_path, record, record)) == 1024 * 1025


@pytest.mark.parametrize("name", ["out.folded", "out.pprof"])
def test_a_record_of_the_first_release_is_exported_by_its_sums(tmp_path, name):
    clqmem("report", "-o", tmp_path / name, VERSION_1)
    data = (tmp_path / name).read_bytes()
    assert b"pending commands" in (gzip.decompress(data) if name.endswith("pprof") else data)


def test_an_empty_place_is_said_to_be_empty(tmp_path):
    record = write_record(tmp_path / "r.json", **owned(owner(1)))
    result = clqmem("report", "-ffolded", "--place=device", record)
    assert result.stdout == "" and "no owner had any bytes" in result.stderr
    assert "peak_space" in pprof(to_pprof(tmp_path, "--place=device", record), "-raw")


@pytest.mark.parametrize("name, format", [
    ("x.trace.json", "trace"), ("X.TRACE.JSON", "trace"), ("x.trace", "trace"), ("x.json", "json"),
    ("trace.json", "json"), ("x.folded", "folded"), ("x.pprof", "pprof"), ("x.pb.gz", "pprof"),
    ("x.prom", "prometheus"), ("x.txt", "text"), ("prom", "text"),
])
def test_the_ending_chooses_the_format(record, tmp_path, name, format):
    clqmem("report", "-o", tmp_path / name, record)
    clqmem("report", "-o", tmp_path / "chosen", "--format", format, record)
    assert (tmp_path / name).read_bytes() == (tmp_path / "chosen").read_bytes()


def test_another_format_under_a_traces_name_is_remarked_on(record, tmp_path):
    path = tmp_path / "x.trace.json"
    assert "named as a trace" in clqmem("report", "-fjson", "-o", path, record).stderr
    assert json.loads(path.read_text())["format"] == "clqmem"


@pytest.mark.parametrize("words, cause", [
    ("-f flame", "folded, pprof or prometheus"),
    ("-f folded --at start", "choose peak or end"),
    ("-f folded --place gpu", "choose host or device"),
    ("--at end", "--at is for the formats folded and pprof"),
    ("-f prometheus --place host", "--place is for"),
])
def test_bad_usage_names_the_cause(record, words, cause):
    assert cause in clqmem("report", *words.split(), record, status=2).stderr


def test_pprof_is_not_written_to_a_terminal(record):
    leader, follower = os.openpty()
    with open(leader), open(follower) as terminal:
        assert "give -o" in clqmem("report", "-fpprof", record, stdout=terminal, status=2).stderr
