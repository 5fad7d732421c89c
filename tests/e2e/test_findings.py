"""Each fault gets its one warning, and its corrected form none."""
import re

import pytest
from pytest import approx

from checks import (EAGER, assert_healthy, functions, kernels_take, run_checked, source_line,
                    the_warning, with_standins)
from drivers import scripted
from harness import MIB, need_command, program, sample

FAULTS = program("faults")
LOOP = program("loop")

# A sample's warning, the call that it must name, and the count that it runs with where launches
# are slow. The threshold is then lowered too.
SAMPLES = {
    "founding": ("unflushed-batch", "clEnqueueNDRangeKernel", 600),
    "batched-job": ("unflushed-batch", "clEnqueue", 2000),
    "unflushed-batch": ("unflushed-batch", "clEnqueueNDRangeKernel", 2000),
    "backlog": ("backlog", "clEnqueueNDRangeKernel", 3000),
    "blocked-queue": ("blocked-queue", "clCreateUserEvent", 2000),
    "pinned-buffers": ("pinned-buffers", "clCreateBuffer", None),
    "event-leak": ("event-leak", "clEnqueueNDRangeKernel", 3000),
    "object-leak": ("object-leak", "clCreateBuffer", None),
    "open-mapping": ("open-mapping", "clEnqueueMapBuffer", 1000),
    "unflushed-poll": ("unflushed-poll", "clGetEventInfo", None),
}
# How long kernels take on a stand-in, in the samples whose fault needs a device that lags.
KERNEL_US = {"backlog": 150, "pinned-buffers": 10000}


def run_sample(run, name, *options):
    count = SAMPLES[name][2]
    env = kernels_take(KERNEL_US.get(name, 0))
    is_too_long = {"blocked-queue": run.driver.most_blocked < 30000,
                   "batched-job": run.driver.transfers_slow_down}
    if count and (run.driver.name == "rusticl" or is_too_long.get(name)):
        options = "--count", count, *options
        env["CLQMEM_WARN_COMMANDS"] = 1000
    return run_checked(run, name, *options, env=env)


@with_standins()
@pytest.mark.parametrize("name", SAMPLES)
def test_a_faulty_sample_gets_its_warning(run, driver, name):
    kind, call, _ = SAMPLES[name]
    result = run_sample(run, name)
    cannot_arise = {"backlog": driver.throttles, "pinned-buffers": not driver.piles_buffers,
                    "unflushed-poll": driver.eager or driver.query_flushes}
    if cannot_arise.get(kind):
        assert_healthy(result)
        return
    warning = the_warning(result, kind)
    assert any(call in source_line(site["frames"][0]) for site in warning["sites"])
    assert all(len(line) <= 80 for line in result.stderr.splitlines() if "/" not in line)


@with_standins()
@pytest.mark.parametrize("name", SAMPLES)
def test_a_corrected_sample_gets_none(run, driver, name):
    result = run_sample(run, name, "--fixed")
    assert_healthy(result)


@pytest.mark.parametrize("scenario, kind, objects", [
    ("forgets-one-event", "event-leak", "event"),
    ("leaks-kernels", "object-leak", "kernel"),
    ("leaks-queues", "object-leak", "queue"),
    ("leaks-programs", "object-leak", "program"),
    ("leaks-contexts", "object-leak", "context"),
    ("releases-mapped", "open-mapping", "buffer"),
])
@with_standins("pocl", "scripted")
def test_other_leaks_faulty_and_corrected(run, driver, scenario, kind, objects):
    if scenario == "leaks-contexts" and driver.name == "nvidia":
        pytest.skip("150 contexts do not fit on a GPU")
    faulty = run(FAULTS, scenario)
    assert faulty.warning_kinds == [kind]
    assert objects in faulty.warnings[0]["message"]
    assert scenario.replace("-", "_") in functions(faulty.warnings[0]["sites"][0])
    fixed = run(FAULTS, scenario, "fixed=1")
    assert fixed.record["objects"][objects]["live"] == 0
    assert_healthy(fixed)


@with_standins()
def test_an_event_leak_names_the_forgotten_event_only(run, driver):
    result = run(FAULTS, "forgets-one-event")
    (site,) = the_warning(result, "event-leak")["sites"]
    assert "forgotten here" in source_line(site["frames"][0])
    events = result.record["objects"]["event"]
    assert (events["created"], events["live"]) == (24000, 12000)


@with_standins()
@pytest.mark.parametrize("scenario", ["hoards-events", "keeps-transfers"])
def test_events_that_are_released_only_at_the_end_still_warn(run, driver, scenario):
    result = run(FAULTS, scenario)
    the_warning(result, "event-leak")
    assert result.record["objects"]["event"]["live"] == 0


@with_standins()
@pytest.mark.parametrize("scenario", [
    "pool", "pool fixed=1", "keeps-transfers shared=1", "uploads-slices",
])
def test_healthy_programs_that_look_like_leaks(run, driver, scenario):
    assert_healthy(run(FAULTS, *scenario.split()))


@with_standins()
@pytest.mark.parametrize("relayed", [0, 1])
def test_a_queue_left_behind_a_user_event(run, driver, relayed):
    count = min(20000, driver.most_blocked)
    result = run(FAULTS, "never-opens-gate", f"relayed={relayed}", f"count={count}")
    warning = the_warning(result, "blocked-queue")
    (gate,) = [site for site in warning["sites"] if site["role"] == "event made at"]
    assert "the gate" in source_line(gate["frames"][0])
    queue = result.record["queues"][0]
    assert (queue["depth"], queue["peak_depth"], queue["depth_basis"]) == (count, count, "exact")


@with_standins("pocl", "scripted")
def test_refused_launches_are_no_commands(run, driver):
    result = run(FAULTS, "ignores-refusals")
    the_warning(result, "launch-refused")
    assert result.facts["refused"] == result.record["kernels"][0]["refused"] == 600
    assert (result.queue["commands"], result.queue["peak_depth"]) == (0, 0)
    assert_healthy(run(FAULTS, "ignores-refusals", "fixed=1"))


def test_pinned_bytes_are_those_of_the_released_buffers(run):
    result = run(sample("pinned-buffers"), "--count", 40, driver=scripted(), status=None)
    assert result.queue["peak_pinned_bytes"] == approx(40 * 4 * MIB, rel=0.03)
    assert result.queue["pinned_bytes"] == 0
    the_warning(result, "pinned-buffers")


def test_a_leak_in_the_driver_is_not_blamed_on_the_program(run):
    loop = LOOP, "launches", "count=40000", "finish=100"
    script = {"platform": EAGER, "submit": "eager", "device": "paced", "command_us": 0}
    the_warning(run(*loop, driver=scripted(leak="4K", **script)), "driver-growth")
    assert_healthy(run(*loop, driver=scripted(**script)))


@pytest.mark.drivers("rusticl")
def test_what_a_driver_keeps_of_each_build_is_driver_growth(run, driver):
    if driver.package != "mesa-opencl-icd":
        pytest.skip("only this driver is known to leak so")
    env = {"CLQMEM_WARN_BYTES": "256K", "MESA_SHADER_CACHE_DIR": run.folder / "cache"}
    described = run(need_command("clinfo"), "--raw", layer=False).stdout
    mesa = int(re.search(r"CL_DRIVER_VERSION +(\d+)", described)[1])
    if mesa == 22:
        # By mallinfo2 in a bare run, it keeps 4 KiB of each build that misses its disk cache, and
        # nothing of one that hits.
        the_warning(run(sample("driver-growth"), env=env), "driver-growth")
        assert_healthy(run(sample("driver-growth"), env=env))
    else:  # Mesa 25 keeps next to nothing of a build, and takes far longer over each
        assert_healthy(run(sample("driver-growth"), "--count", 30, env=env))
    assert_healthy(run(sample("driver-growth"), "--fixed", env=env))


@pytest.mark.parametrize("setting, quiet, loud", [
    ("CLQMEM_WARN_COMMANDS", "3,100", "2900"),
    ("CLQMEM_WARN_BYTES", "14 MiB", "10m"),
])
def test_thresholds_can_be_set(run, setting, quiet, loud):
    loop = LOOP, "launches", "count=3000", "finish=0"
    driver = scripted(bytes="4K")
    assert_healthy(run(*loop, driver=driver, env={setting: quiet}))
    the_warning(run(*loop, driver=driver, env={setting: loud}), "unflushed-batch")
