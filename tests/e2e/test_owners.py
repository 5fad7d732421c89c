"""Each byte has its line and its place. The truth is a size that was asked for, or a bare run."""
import re

import pytest
from pytest import approx

from checks import NO_CACHE, functions, the_warning
from drivers import scripted
from harness import KIB, MIB, NEEDS_NVIDIA, need_command
from owned import (CAUSES, GROWING, INTEL, KINDS, LEAKS, LINES, adding_up, owned, owners,
                   site_in)

# Of the scenario "sizes": how many buffers each line makes, and their size.
SIZES = {"large": (3, 20 * MIB), "medium": (30, 1_000_000), "least_large": (200, 64 * KIB),
         "small": (1000, 3000), "tiny": (1000, 64)}
UNITS = {"B": 1, "KiB": KIB, "MiB": MIB, "GiB": 1024 * MIB}
SIZE = r"([\d.,]+) (B|KiB|MiB|GiB)"


@pytest.mark.drivers("pocl", "rusticl", "scripted", *INTEL)
def test_bytes_by_line(run, driver):
    bare = run(LINES, "sizes", layer=False).facts
    record = adding_up(run(LINES, "sizes").record)
    for line, (count, size) in SIZES.items():
        assert owned(record, line, "device", "buffer") == count * size, line
        assert owned(record, line, "device", "buffer", "count") == count, line
        # For a device with its own memory, a driver may drop its copy once it has placed it.
        if not driver.discrete:
            assert owned(record, line) == approx(bare[line], rel=0.01 if size >= 64 * KIB else 0.1)
    assert record["devices"][0]["largest_bytes"] == 20 * MIB
    assert record["devices"][0]["own_memory"] == driver.discrete


@pytest.mark.drivers("pocl", "rusticl", *INTEL)
@pytest.mark.parametrize("work", ["bytes=4096", "bytes=64", "bytes=3000 period=2", "period=700",
                                  "period=700 filled=1", "bytes=64 period=3 filled=1"])
def test_a_long_stream_of_small_buffers_costs_what_it_does_bare(run, driver, work):
    command = LINES, "stream", *work.split()
    run(*command, "count=1", layer=False)  # fills the driver's cache of compiled kernels
    growth = run(*command, layer=False, env=NO_CACHE).facts["growth"]
    record = adding_up(run(*command, env=NO_CACHE).record)
    # PoCL keeps each buffer's last command too, which is known from a sample.
    seen = sum(owned(record, "storage_use", cause=cause) for cause in ("command", "driver"))
    made = [owner for owner in owners(record, "stream", cause="buffer") if owner["count"] > 1]
    assert [owner["count"] for owner in made] == [6000]
    # The contents of a tiny buffer cannot be told from the driver's own blocks.
    assert made[0]["bytes"] + seen == approx(growth, rel=0.05 if "bytes=64" in work else 0.01)


@pytest.mark.parametrize("buffers", ["host", "lazy"])
@pytest.mark.parametrize("work", ["", "period=2", "period=700", "period=700 filled=1"])
def test_small_storage_is_its_buffer_s_whenever_the_driver_takes_it(run, work, buffers):
    command = LINES, "stream", *work.split()
    options = {"driver": scripted(buffers=buffers, bytes=1000), "env": NO_CACHE}
    growth = run(*command, layer=False, **options).facts["growth"]
    result = run(*command, **options)
    (made,) = [owner for owner in owners(result.record, "stream", cause="buffer")
               if owner["count"] > 1]
    assert made["bytes"] == approx(growth, rel=0.01)
    assert result.queue["bytes_per_command"] == approx(1008, rel=0.01)
    assert result.record["kernels"][0]["launches"] == 6002
    assert result.record["kernels"][0]["buffer_bytes"] == (9000 if "period" in work else 4096)


@pytest.mark.parametrize("size", [1024, 9000, 64 * KIB])
def test_contents_that_a_card_s_driver_has_freed_are_held_no_more(run, size):
    result = run(LINES, "stream", "count=500", f"bytes={size}", "filled=1",
                 driver=scripted(buffers="device", stages=1))
    assert result.facts["growth"] < 64 * KIB
    assert owned(adding_up(result.record), "stream", cause="buffer") < 16 * KIB


def test_a_new_buffer_with_an_old_handle_is_a_new_argument(run):
    result = run(LINES, "one-handle", driver=scripted())
    assert result.facts["is_same"]
    assert result.record["kernels"][0]["buffer_bytes"] == 32 * MIB
    assert result.record["devices"][0]["largest_bytes"] == 32 * MIB


@pytest.mark.parametrize("count", [1000, 1013, 1026])
def test_a_kernel_has_the_sizes_of_its_latest_launch_on_any_queue(run, count):
    record = run(LINES, "two-sizes", f"count={count}", driver=scripted()).record
    assert record["kernels"][0]["global_size"][0] == 2


def test_pairs_of_stacks_and_names_are_folded_and_the_peak_keeps_its_lines(run):
    record = adding_up(run(GROWING, "pairs", "turns=60000").record)
    # Kept for good, that many pairs take over 50 MiB.
    assert max(point["memory"]["clqmem_bytes"] for point in record["timeline"]) < 16 * MIB
    assert owned(record, "named_peak", "device", key="peak_bytes") == 32 * MIB + 3000 * 8 * KIB
    assert [owner["peak_bytes"] for owner in owners(record, "named_peak", "device")
            if owner["name"] == "large"] == [32 * MIB]


def check_peak(run, kind):
    record = adding_up(run(LINES, "peak", f"kind={KINDS[kind]}").record)
    places = {"host": kind == "host-usm" or not run.driver.discrete, "device": kind != "host-usm"}
    for place in filter(places.get, places):
        for key, true in ("peak_bytes", [8, 48, 0]), ("bytes", [8, 0, 16]):
            seen = [owned(record, line, place, CAUSES[kind], key) / MIB
                    for line in ("lasting", "passing", "late")]
            assert seen == approx(true, rel=0.01), (place, key)
    if kind == "host-usm":
        assert record["devices"][0]["peak_bytes"] < MIB
    if not places["host"] and kind != "svm" and run.driver.name != "nvidia":
        assert owned(record, "passing", key="peak_bytes") < MIB


@pytest.mark.drivers("pocl", *INTEL)
@pytest.mark.parametrize("kind", ["buffer", "image", "svm"])
def test_the_peak_is_exact_however_brief(run, driver, kind):
    check_peak(run, kind)


@pytest.mark.drivers(*INTEL)
@pytest.mark.parametrize("kind", ["device-usm", "host-usm"])
def test_usm_is_storage_on_intel(run, driver, kind):
    check_peak(run, kind)


@pytest.mark.parametrize("kind", ["device-usm", "host-usm"])
def test_usm_is_storage_on_the_scripted_driver(run, kind):
    run.driver = scripted()
    check_peak(run, kind)


def test_a_device_has_a_peak_of_its_own(run):
    driver = scripted(buffers="device", bytes=4 * KIB - 8)
    record = adding_up(run(LINES, "two-peaks", driver=driver).record)
    host, (device,) = record["host"], record["devices"]
    assert device["peak_ns"] < host["peak_ns"]
    assert (device["bytes"], device["peak_bytes"]) == (0, 48 * MIB + 4 * KIB)
    assert owned(record, "passing", key="peak_bytes") == 0
    assert owned(record, "backlog", cause="command", key="peak_bytes") == approx(
        5000 * 4 * KIB, rel=0.02)


@pytest.mark.parametrize("platform, placed", [("NVIDIA CUDA", 8), ("Unknown", 32)])
def test_a_device_holds_a_buffer_from_when_its_driver_places_it(run, platform, placed):
    result = run(LINES, "unused", driver=scripted(platform=platform, buffers="device"))
    (device,) = adding_up(result.record)["devices"]
    assert sum(owner["peak_bytes"] for owner in result.record["owners"]
               if (owner["place"], owner["cause"]) == ("device", "buffer")
               ) == placed * MIB + 4 * KIB
    assert device["needed_bytes"] == 32 * MIB + 4 * KIB
    assert device["unused_bytes"] == (32 - placed) * MIB
    assert ["never_used" in functions(site) for site in device["unused"]] == [True] * (placed == 8)
    assert ("24.0 MiB of buffers were made and never used" in result.prose) == (placed == 8)


@pytest.mark.drivers()
def test_the_device_s_buffers_are_what_nvidia_smi_sees(run, driver):
    """Nothing else may use the GPU meanwhile, other tests included."""
    if driver.name != "nvidia":
        pytest.skip(NEEDS_NVIDIA)
    need_command("nvidia-smi")
    result = run(LINES, "on-nvidia")
    (device,) = adding_up(result.record)["devices"]
    assert device["bytes"] == approx(result.facts["rise"], rel=0.02)
    assert device["unused_bytes"] == 240 * MIB


def test_a_name_makes_an_owner(run):
    record = adding_up(run(LINES, "named").record)
    assert {owner["name"]: (owner["count"], owner["bytes"])
            for owner in owners(record, "lasting", "device") if owner["bytes"]} == {
        "bias": (1, 8 * MIB), "weights": (2, 16 * MIB)}


@pytest.mark.drivers("pocl")
@pytest.mark.parametrize("kind", ["buffer", "svm"])
def test_storage_is_pinned_until_its_commands_end(run, driver, kind):
    result = run(LINES, "pinned", f"kind={KINDS[kind]}")
    record = adding_up(result.record)
    for place in ["device"] + ["host"] * (not driver.discrete):
        assert owned(record, "scratch", place, "pinned", "peak_bytes") == approx(12 * MIB, rel=0.01)
        assert owned(record, "scratch", place, "pinned") == 0
    assert result.queue["peak_pinned_bytes"] == 12 * MIB
    assert result.prose.count("not page-locked") == 1


@pytest.mark.drivers("pocl", "scripted")
@pytest.mark.parametrize("in_turns", [0, 1])
@pytest.mark.parametrize("counts", [(900, 900, 900), (70_000, 20_000, 10_000)])
def test_commands_by_line(run, driver, counts, in_turns):
    true = dict(zip(("first", "second", "third"), counts))
    record = run(LINES, "three-lines", f"in_turns={in_turns}",
                 *(f"{line}={count}" for line, count in true.items())).record
    seen = {line: sum(site["count"] for site in record["sites"] if line in functions(site))
            for line in true}
    assert seen == approx(true, rel=0.1)
    assert sum(seen.values()) == approx(sum(counts), abs=3)


def test_finished_commands_are_on_the_line_that_keeps_their_events(run):
    command = LINES, "finished-and-pending"
    run(*command, layer=False)  # fills the driver's cache of compiled kernels
    bare = run(*command, layer=False).facts
    record = adding_up(run(*command).record)
    for line, cause, other, truth in (("keeps_event", "event", "command", bare["finished"]),
                                      ("releases_event", "command", "event", bare["pending"])):
        assert owned(record, line, cause=cause) == approx(truth, rel=0.1), line
        assert owned(record, line, cause=other) < 0.1 * truth, line


@pytest.mark.parametrize("events, most_bytes", [(0, 320), (1, 105)])
def test_what_each_live_handle_costs_the_layer(run, events, most_bytes):
    run.driver = scripted() if events else run.driver  # whichever makes them sooner
    count = 250_000  # tables are as full as with a million
    words = LINES, "very-many", f"count={count}", f"events={events}"
    bare, result = run(*words, layer=False), run(*words)
    assert result.record["objects"]["event" if events else "buffer"]["live"] == count + (not events)
    assert (result.facts["growth"] - bare.facts["growth"]) / count < most_bytes


def values_in(item):
    inner = item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    return 1 + sum(map(values_in, inner))


def test_ten_thousand_lines_fit_in_a_record_and_the_last_is_named(run):
    result = run(LINES, "many-sites", driver=scripted())
    record = adding_up(result.record)
    assert result.record_path.stat().st_size < 16 * MIB and values_in(record) < 1_000_000
    assert record["devices"][0]["bytes"] == sum(range(4 * KIB, 4 * KIB + 10000)) + (
        80 * MIB + 4 * KIB)
    assert owned(record, "last_line", "device") == 80 * MIB
    assert "last_line" in site_in(the_warning(result, "object-leak"), "made at")
    listed = [owner for owner in record["owners"] if owner["cause"] == "buffer"]
    assert all(owner["site"]["frames"] or owner["folded"] for owner in listed)
    assert min(owner["peak_bytes"] for owner in listed if not owner["folded"]) > 13_000


def bytes_of(match):
    return float(match[1].replace(",", "")) * UNITS[match[2]]


@pytest.mark.drivers("pocl", "intel-discrete")
def test_the_whole_report_is_in_the_order_that_people_ask(run, driver):
    result = run(LEAKS, "storage", env={"CLQMEM_VERBOSE": 1})
    report = result.stderr[result.stderr.index("clqmem: 1 warning for"):]
    starts = [re.search(f"^{start}", report, re.MULTILINE).start()
              for start in ("warning:", "host:", "device[: ]", "queue +device", "kernel ")]
    assert starts == sorted(starts)
    assert "no leak" not in report.lower() and "none needed" not in report
    for table in [report[starts[1]:starts[2]]] + [report[starts[2]:starts[3]]] * driver.discrete:
        rows = [bytes_of(row) for row in re.finditer(f"^ +~?{SIZE}  (?! )", table, re.MULTILINE)]
        assert rows
        assert sum(rows) == approx(bytes_of(re.search(SIZE, " ".join(table.split()))), rel=0.01)
