"""Verdicts go by bytes and trend: each leak gets one warning, and what only looks like one none."""
import re

import pytest
from pytest import approx

from checks import assert_healthy, functions, the_warning
from drivers import scripted
from harness import KIB, MIB
from owned import (CAUSES, GROWING, HEALTHY, INTEL, KINDS, LEAKS, adding_up, notes, owned, owners,
                   site_in)
from python_package import WITH_QUEUE, script

usual_drivers = pytest.mark.drivers("pocl", "intel-discrete")


def leak(run, scenario, *words, kind="object-leak", **options):
    """Gives the warning of the faulty form and its record. The corrected form must get none."""
    assert_healthy(run(LEAKS, scenario, *words, "fixed=1", **options))
    result = run(LEAKS, scenario, *words, **options)
    return the_warning(result, kind), adding_up(result.record)


def about(true_bytes, driver, kind="buffer"):
    """Beside a device's memory, its driver may keep a copy on the host."""
    copies = 2 if driver.discrete and kind == "svm" else 1
    return approx(copies * true_bytes, rel=0.01, abs=256 * KIB)


def check_storage(run, kind, call):
    warning, _ = leak(run, "storage", f"kind={KINDS[kind]}")
    assert (warning["figure"], warning["bytes"]) == (8, about(96 * MIB, run.driver, kind))
    assert "leaked" in site_in(warning, "made at")
    assert not any("temporary" in functions(site) for site in warning["sites"])
    assert len(warning["sites"]) == 1
    assert CAUSES[kind] in warning["message"].lower() and call in warning["fix"]


@usual_drivers
@pytest.mark.parametrize("kind, call", [
    ("buffer", "clReleaseMemObject"), ("image", "clReleaseMemObject"), ("svm", "clSVMFree")])
def test_eight_can_be_a_leak(run, driver, kind, call):
    check_storage(run, kind, call)


@pytest.mark.drivers("intel-discrete")
def test_leaked_usm_on_intel(run, driver):
    check_storage(run, "device-usm", "clMemFreeINTEL")


def test_leaked_usm_on_the_scripted_driver(run):
    run.driver = scripted()
    check_storage(run, "device-usm", "clMemFreeINTEL")


@usual_drivers
def test_views_keep_released_buffers(run, driver):
    warning, record = leak(run, "views")
    assert warning["bytes"] == about(96 * MIB, driver)
    assert "view_of" in site_in(warning, "made at")
    assert "leaked" in site_in(warning, "keeps alive")
    (kept,) = [owner for owner in owners(record, "leaked", "device") if owner["bytes"]]
    assert (kept["released"], kept["count"], kept["bytes"]) == (True, 8, 96 * MIB)
    assert "view_of" in functions(kept["keeper"])


@pytest.mark.drivers("pocl")
def test_kernels_keep_released_programs_and_contexts(run, driver):
    warning, record = leak(run, "kernels", "count=20", env={"CLQMEM_WARN_COMMANDS": 128})
    assert "new_kernel" in site_in(warning, "made at")
    heavier = "new_context" if driver.name == "nvidia" else "session_program"
    assert heavier in site_in(warning, "keeps alive")
    kept = [owner for owner in record["owners"]
            if "new_kernel" in functions(owner["keeper"]) and owner["count"]]
    assert {owner["cause"]: owner["count"] for owner in kept} == {"program": 20, "context": 20}
    assert warning["bytes"] <= owned(record, "new_kernel") + sum(each["bytes"] for each in kept)


@usual_drivers
@pytest.mark.parametrize("scenario, kind", [("retains-buffers", "object-leak"),
                                            ("retains-events", "event-leak")])
def test_the_retain_that_is_never_answered_is_named(run, driver, scenario, kind):
    warning, _ = leak(run, scenario, kind=kind)
    assert site_in(warning, "retained at")[0] == "share" and "retain" in warning["fix"]


@usual_drivers
def test_a_few_contexts_are_judged_by_what_they_take(run, driver):
    bare_bytes = run(LEAKS, "contexts", layer=False).facts["growth"]
    # One takes about 90 MiB on NVIDIA's driver, and next to nothing on these.
    env = {} if driver.name == "nvidia" else {"CLQMEM_WARN_BYTES": bare_bytes}
    (warning,) = [found for found in run(LEAKS, "contexts", env=env).warnings
                  if found["subject"] == "context"]
    assert warning["figure"] == 8 and "new_context" in site_in(warning, "made at")
    assert warning["bytes"] >= 0.9 * bare_bytes or driver.name == "nvidia"
    assert_healthy(run(LEAKS, "contexts", "fixed=1"))


def test_a_cache_of_programs_that_only_grows_is_a_note(run):
    result = run(LEAKS, "program-cache", "count=18", env={"CLQMEM_WARN_COMMANDS": 1024})
    assert_healthy(result)
    (note,) = notes(result, "object-leak")
    assert "cache of programs only grows" in note["message"] and note["figure"] == 18
    assert "variant" in site_in(note, "made at") and note["bytes"] > 20 * KIB


@usual_drivers
def test_what_is_left_at_exit_has_sizes_and_lines(run, driver):
    result = run(LEAKS, "leftovers")
    assert_healthy(result)
    (note,) = notes(result, "object-leak")
    assert note["message"].startswith("not released at exit: 2 buffers (")
    assert {functions(site)[1]: site["bytes"] for site in note["sites"]} == {
        "leaked": about(12 * MIB, driver), "temporary": about(2 * MIB, driver)}


@usual_drivers
def test_a_collector_releases_all_but_late(run, driver):
    warning, record = leak(run, "collector")
    assert "all are released, but late and in bursts" in warning["message"]
    assert (warning["figure"], warning["bytes"]) == (30, about(120 * MIB, driver))
    assert record["objects"]["buffer"]["live"] == 0


@usual_drivers
def test_a_pool_that_is_never_drawn_from(run, driver):
    warning, record = leak(run, "hoard")
    assert "released only at the end" in warning["message"] and warning["figure"] == 1500
    assert warning["bytes"] >= 1500 * 64 * KIB and "hoard" in site_in(warning, "made at")
    assert record["objects"]["buffer"]["live"] == 0


SESSIONS = """
    sessions = {}
    for user in range(200):
        sessions[user % KEPT] = cl.Buffer(context, cl.mem_flags.READ_WRITE, 512 << 10)
        kernel(queue, (1,), None, sessions[user % KEPT]).wait()
"""
KERNEL = """
    kernel = cl.Program(context, "kernel void k(global int *a) { *a = 1; }").build().k
"""


def test_python_releasing_a_leak_as_it_ends_does_not_hide_it(run):
    def serve(kept):
        return script(run, WITH_QUEUE, KERNEL, f"KEPT = {kept}", SESSIONS, layer=True)

    warning = the_warning(serve(1000), "object-leak")
    assert (warning["figure"], warning["bytes"]) == (200, approx(100 * MIB, rel=0.01))
    assert "drop the reference" in warning["fix"]
    assert_healthy(serve(150))


@usual_drivers
def test_a_leak_and_the_failure_that_it_causes_are_one_warning(run, driver):
    result = run(LEAKS, "fills-device", env={"CLQMEM_DEVICE_MEMORY": "41M"})
    warning = the_warning(result, "object-leak")
    assert warning["figure"] == result.facts["made"] == 10
    assert "try_for" in site_in(warning, "made at") and "try_for" in site_in(warning, "failed at")
    assert ("4.0 MiB was asked for while this process held 40.0 MiB of the device's "
            "pretended 41.0 MiB") in result.prose


@usual_drivers
def test_a_failed_allocation_names_the_lines_that_held_the_memory(run, driver):
    result = run(LEAKS, "needs-too-much", env={"CLQMEM_DEVICE_MEMORY": "16M"})
    warning = the_warning(result, "launch-refused")
    assert result.facts["refused"] and "held 14.0 MiB of the device's" in warning["message"]
    first, second, *_ = [site for site in warning["sites"] if site["role"] == "held by"]
    assert "leaked" in functions(first) and first["bytes"] == 12 * MIB
    assert "temporary" in functions(second) and second["bytes"] == 2 * MIB


def check_quiet(result):
    assert_healthy(result)
    # NVIDIA's driver does take a host copy of a buffer that has sub-buffers.
    copies = [note for note in notes(result, "driver-growth") if "host copies" in note["fix"]]
    # A pile that fills slowly gets this note meanwhile; tests/unit/test_ledger.c shows when.
    printed = [text for text in result.prose.split("clqmem: note:")[1:]
               if "have not been used again so far" not in text.split("[")[0]]
    assert len(printed) <= len(copies), printed
    assert all(found["subject"] == "exit" for found in notes(result, "object-leak"))
    adding_up(result.record)


HEALTHY_SCENARIOS = [
    "weights", "weights kind=2", "pool", "ring", "ring steps=110", "ring size=8 steps=40",
    "ring size=2000 steps=2200", "cache", "cache keys=128", "cache keys=160", "reallocation",
    "double-buffering", "results-read-at-the-end", "backward-passes", "batches", "arena",
    "scratch-for-each-thread",
]


@usual_drivers
@pytest.mark.parametrize("scenario", HEALTHY_SCENARIOS)
def test_a_healthy_program_gets_no_word_of_a_leak(run, driver, scenario):
    check_quiet(run(HEALTHY, *scenario.split(), "tidy=0"))
    if not driver.on_standin:
        check_quiet(run(HEALTHY, *scenario.split()))


@pytest.mark.parametrize("tidy", [0, 1])
@pytest.mark.parametrize("scenario", ["autotuning", "program-for-each-layer"])
def test_nor_does_one_that_builds_many_programs(run, scenario, tidy):
    check_quiet(run(HEALTHY, scenario, f"tidy={tidy}", driver=scripted()))


@pytest.mark.drivers(*INTEL)
@pytest.mark.parametrize("kind", ["device-usm", "host-usm"])
def test_usm_that_is_freed_is_not_the_driver_s_growth(run, driver, kind):
    check_quiet(run(HEALTHY, "rises-and-falls", f"kind={KINDS[kind]}"))


def test_nor_is_it_on_the_scripted_driver(run):
    check_quiet(run(HEALTHY, "rises-and-falls", f"kind={KINDS['host-usm']}", driver=scripted()))


TABLES_BYTES = 1000 * 96 * KIB
RECORDS_BYTES = 1000 * 32 * 1000


@pytest.mark.drivers("pocl", "scripted")
def test_growth_of_the_program_s_own_heap_is_a_note_and_passes_no_hook(run, driver):
    result = run(GROWING, "heap")
    assert_healthy(result)
    (note,) = notes(result, "outside-opencl")
    # A driver's compiler leaves freed memory, which the program uses before it grows.
    assert 0.5 < note["bytes"] / (TABLES_BYTES + RECORDS_BYTES) < 1.1
    assert "malloc's heap" in note["message"] and "--heap" in note["fix"]
    assert not result.facts["hooked"]
    assert not [owner for owner in result.record["owners"] if owner["cause"] == "heap"]
    assert not notes(run(GROWING, "heap", "fixed=1"), "outside-opencl")


@pytest.mark.drivers("pocl", "scripted")
def test_with_heap_its_lines_are_named(run, driver):
    result = run(GROWING, "heap", env={"CLQMEM_HEAP": 1})
    record = adding_up(result.record)
    assert result.facts["hooked"]
    assert owned(record, "tables", cause="heap") == approx(TABLES_BYTES, rel=0.01)
    assert owned(record, "records", cause="heap") == approx(RECORDS_BYTES, rel=0.1)
    (note,) = notes(result, "outside-opencl")
    assert [functions(site)[1] for site in note["sites"]] == ["tables", "records"]


def test_a_refused_allocation_of_a_negative_size_hides_nothing(run):
    record = run(GROWING, "heap", "absurd=1000000000", driver=scripted(),
                 env={"CLQMEM_HEAP": 1}).record
    assert owned(record, "tables", cause="heap") == approx(TABLES_BYTES, rel=0.01)


def test_growth_in_mappings_is_told_from_the_heap(run):
    (note,) = notes(run(GROWING, "mappings", driver=scripted()), "outside-opencl")
    assert "mostly in mappings" in note["message"]
    assert note["bytes"] == approx(1000 * 128 * KIB, rel=0.1)


def test_input_that_is_loaded_early_is_no_growth_in_the_end(run):
    assert not notes(run(GROWING, "loads-input", driver=scripted()), "outside-opencl")


@pytest.mark.drivers("pocl", "scripted")
def test_a_forked_child_that_calls_opencl(run, driver):
    result = run(GROWING, "forks")
    (warning,) = result.warnings
    said = f"process {result.facts['child']} was forked after the first context"
    assert warning["kind"] == "forked-child" and said in warning["message"]
    assert "forks" in functions(warning["sites"][0])
    assert result.prose.count(f"clqmem: warning: {said}") == 1
    assert_healthy(run(GROWING, "forks", "calls=0"))


def test_a_live_warning_says_whose_it_is(run):
    started = [run.start(LEAKS, "storage", "count=4200", "bytes=65536", driver=scripted(),
                         env={"CLQMEM_LOG": run.folder / "log", "OMPI_COMM_WORLD_RANK": rank})
               for rank in range(2)]
    pids = [running.wait().record["process"]["pid"] for running in started]
    live = [" ".join(part.split("clqmem:")[0].split())
            for part in (run.folder / "log").read_text().split("clqmem: warning:")[1:]]
    assert {re.search(r"in process leaks, pid (\d+), rank (\d)", text).groups()
            for text in live} == {(str(pid), str(rank)) for rank, pid in enumerate(pids)}
