"""CLQMEM_KERNELS and CLQMEM_TIMING: their figures, and that the program cannot see them."""
import os
import re

import pytest

from drivers import scripted
from harness import NEEDS_NVIDIA, program, sample

WORK = program("device_work")
KERNELS = {"CLQMEM_KERNELS": 1}
TIMING = {"CLQMEM_TIMING": 1}
FIGURES = ("stack_frame_bytes", "spill_store_bytes", "spill_load_bytes", "registers")


def notes(result, kind):
    return [found for found in result.record["findings"] if found["kind"] == kind]


def need_nvidia(driver):
    if driver.name != "nvidia":
        pytest.skip(NEEDS_NVIDIA)


def own_times(result):
    """For each of the two queues, the (queued, start, end) that the program read itself."""
    rows = [list(map(int, line.split()[1:])) for line in result.stdout.splitlines()]
    return [[row[1:] for row in rows if row[0] == queue] for queue in (0, 1)]


@pytest.mark.drivers("pocl")
def test_the_program_sees_its_own_options_and_log(run, driver):
    command = WORK, "compiled", "kernels=1"
    run(*command, layer=False)  # a cached build has another log than a first one
    assert run(*command, env=KERNELS).stdout == run(*command, layer=False).stdout


@pytest.mark.drivers("pocl")
def test_figures_that_a_driver_does_not_give_are_left_out(run, driver):
    if driver.name == "nvidia":
        pytest.skip("it gives them")
    result = run(sample("many-registers"), "--count", 1, env=KERNELS)
    (kernel,) = result.record["kernels"]
    assert [kernel[name] for name in FIGURES + ("spill_bytes",)] == [None] * 5
    assert not result.record["findings"]
    assert "reports no registers or spills" in result.prose


@pytest.mark.drivers()
@pytest.mark.parametrize("cap", [0, 64])
def test_figures_equal_the_compilers_on_a_first_and_a_cached_build(run, driver, cap):
    need_nvidia(driver)
    command = WORK, "compiled", f"salt={int.from_bytes(os.urandom(4), 'big')}", f"cap={cap}"
    first, cached = run(*command, env=KERNELS), run(*command, env=KERNELS)
    log = run(*command, "verbose=1", layer=False).stdout
    truth = {name: list(map(int, figures)) for name, *figures in re.findall(
        r"entry function '(\w+)'.*?(\d+) bytes stack frame, (\d+) bytes spill stores, "
        r"(\d+) bytes spill loads.*?Used (\d+) registers", log, re.DOTALL)}
    del truth["salt"]
    assert truth["spilling"][1] > 0
    for result in first, cached:
        assert "ptxas" not in result.stdout
        assert truth == {kernel["name"]: [kernel[name] for name in FIGURES]
                         for kernel in result.record["kernels"]}


@pytest.mark.drivers()
@pytest.mark.parametrize("name, text", [("many-registers", "does not spill"),
                                        ("spills", "chains spills")])
def test_the_resource_samples_get_their_note(run, driver, name, text):
    need_nvidia(driver)
    (note,) = notes(run(sample(name), env=KERNELS), "kernel-resources")
    assert text in note["message"]
    assert not run(sample(name), "--fixed", env=KERNELS).record["findings"]


def test_profiling_that_the_layer_switched_on_stays_hidden(run, driver):
    bare = run(WORK, "properties", layer=False)
    assert run(WORK, "properties", env=TIMING).stdout == bare.stdout


@pytest.mark.drivers("pocl")
@pytest.mark.parametrize("form", ["chained=0", "chained=1"])
def test_times_equal_those_that_the_program_reads(run, driver, form):
    result = run(WORK, "pair", form, env=TIMING)
    first, second = own_times(result)
    record = result.record
    assert [queue["busy_ns"] for queue in record["queues"][1:]] == [
        sum(end - start for _, start, end in times) for times in (first, second)]
    assert sum(pair["overlap_ns"] for pair in record["timing"]["pairs"]) == sum(
        max(0, min(a[2], b[2]) - max(a[1], b[1])) for a in first for b in second)
    (kernel,) = record["kernels"]
    assert kernel["timed_launches"] == len(record["timing"]["spans"]) == 8
    assert kernel["device_ns"] == sum(end - start for _, start, end in first + second)
    assert kernel["queued_ns"] == sum(start - queued for queued, start, _ in first + second)
    assert all(0 < span["start_ns"] < span["end_ns"] <= record["process"]["elapsed_ns"]
               for span in record["timing"]["spans"])


@pytest.mark.drivers("pocl")
@pytest.mark.parametrize("form, cause", [("chained=1", "an event dependency"),
                                         ("waits=1", "a host wait")])
def test_queues_that_take_turns_get_the_cause(run, driver, form, cause):
    result = run(WORK, "pair", form, "rounds=10000000", env=TIMING)
    (note,) = notes(result, "serialized-queues")
    assert note["details"][0]["text"].startswith(cause)
    assert not result.warnings


@pytest.mark.drivers("pocl")
def test_a_kernel_that_fills_the_device_is_named(run, driver):
    shape = (("groups=8000", "group=64", "local=40000", "rounds=100000") if driver.name == "nvidia"
             else (f"groups={8 * os.cpu_count()}",))
    (note,) = notes(run(WORK, "pair", *shape, env=TIMING), "serialized-queues")
    assert note["details"][0]["text"].startswith("busy fills the device")


@pytest.mark.drivers()
def test_queues_that_overlap_get_no_note(run, driver):
    need_nvidia(driver)  # on a CPU, whether they do depends on what else runs
    assert not run(sample("two-queues"), "--fixed", env=TIMING).record["findings"]


@pytest.mark.drivers("pocl")
def test_the_sample_takes_turns(run, driver):
    assert "likely cause an event dependency" in run(sample("two-queues"), env=TIMING).prose


@pytest.mark.drivers("rusticl")
def test_a_driver_without_a_clock_gets_no_times(run, driver):
    result = run(WORK, "pair", "rounds=1", env=TIMING)
    real = all(queued for times in own_times(result) for queued, _, _ in times)
    timing = result.record["timing"]
    assert (timing["timed_commands"], timing["untimed_commands"]) == ((8, 0) if real else (0, 8))


@pytest.mark.drivers("pocl")
def test_a_queue_too_deep_to_time_in_full_says_so(run, driver):
    result = run(program("loop"), "launches", "count=20000", "gated=1", env=TIMING)
    timing = result.record["timing"]
    assert timing["timed_commands"] > 0 and timing["untimed_commands"] > 0
    assert timing["timed_commands"] + timing["untimed_commands"] == result.queue["commands"]
    assert "lower bounds" in result.prose


@pytest.mark.drivers("pocl")
def test_a_long_run_is_timed_in_full_in_a_bounded_record(run, driver):
    result = run(program("loop"), "launches", "count=40000", "finish=500", env=TIMING)
    spans = result.record["timing"]["spans"]
    assert len(spans) <= 2048
    assert sum(span["commands"] for span in spans) == result.queue["commands"]
    assert not result.record["findings"]


def test_timing_flushes_nothing_and_keeps_no_event(run):
    driver = scripted(submit="query", truth=1)
    command = program("loop"), "launches", "count=3000"
    assert run(*command, driver=driver, env=TIMING).facts == run(*command, driver=driver).facts


@pytest.mark.drivers("pocl")
def test_threads_that_share_queues_have_every_launch_timed(run, driver):
    record = run(WORK, "threads", env=TIMING).record
    assert record["kernels"][0]["timed_launches"] == record["timing"]["timed_commands"] == 8000
