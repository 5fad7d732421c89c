"""Counts, depth and time in waits."""
import re

import pytest
from pytest import approx

from checks import EAGER, assert_healthy, kernels_take, the_warning, with_standins
from drivers import ON_STANDINS, scripted
from harness import program

LOOP = program("loop")
MEASURE = program("measure")
COMMANDS = program("commands")


@with_standins("pocl", "rusticl", "oclgrind")
def test_a_healthy_loop_is_counted_exactly(run, driver):
    result = run(LOOP, "launches", "count=600", "finish=150")
    queue = result.queue
    assert result.facts["launches_run"] == 600
    assert (queue["commands"], queue["flushes"], queue["waits"]) == (601, 0, 5)
    assert (queue["peak_unflushed"], queue["depth"], queue["unflushed"]) == (150, 0, 0)
    assert 1 <= queue["peak_depth"] <= 150
    for kind in "buffer", "kernel", "queue", "program", "context":
        counts = result.record["objects"][kind]
        assert (counts["created"], counts["peak_live"], counts["live"]) == (1, 1, 0)
    assert result.record["objects"]["event"]["created"] == 0
    assert_healthy(result)


@with_standins("pocl", "rusticl", "oclgrind")
def test_every_kind_of_command_counts_and_a_refused_one_does_not(run, driver):
    result = run(COMMANDS, "core")
    assert result.facts == run(COMMANDS, "core", layer=False).facts
    assert result.facts["refusal"] < 0
    assert result.queue["commands"] == result.facts["accepted"]
    kinds = result.record["command_types"]
    assert sum(kind["commands"] for kind in kinds) == result.facts["accepted"]
    buffers = result.record["objects"]["buffer"]
    assert (buffers["created"], buffers["live"]) == (result.facts["buffers"], 0)
    assert result.record["mappings"]["open"] == 0


@pytest.mark.drivers("pocl", "scripted")
def test_extension_enqueues_count(run, driver):
    result = run(COMMANDS, "extensions")
    assert result.facts == run(COMMANDS, "extensions", layer=False).facts
    assert result.facts["unknown_is_null"]
    assert driver.name != "scripted" or result.facts["accepted"] == 8
    assert sum(queue["commands"] for queue in result.record["queues"]) == result.facts["accepted"]


@with_standins()
def test_depth_follows_a_device_that_lags(run, driver):
    result = run(MEASURE, "watched", "count=4000", "lead=700", "flush=20", "rounds=50000",
                 env=kernels_take(200))
    queue = result.queue
    # Where asking would flush, the layer cannot ask about the last few.
    assert queue["depth_basis"] != "upper_bound" or driver.query_flushes
    assert queue["checkpoint_stride"] <= 128
    margin = 2 * queue["checkpoint_stride"]
    assert queue["peak_depth"] == approx(result.facts["peak_depth"], abs=margin)
    assert queue["peak_unflushed"] == 20


@pytest.mark.drivers(*ON_STANDINS)
@pytest.mark.parametrize("flush", [0, 1])
def test_depth_is_what_the_device_has_left_or_is_called_a_bound(run, driver, flush):
    result = run(MEASURE, "lagging", "count=12000", f"flush={flush}", env=kernels_take(100))
    queue, peak = result.queue, result.facts["peak_depth"]
    if queue["depth_basis"] == "upper_bound" and not flush:
        assert queue["peak_depth"] >= peak
        assert not re.search(r"about [\d,]+ are pending", result.prose)
    else:
        assert queue["peak_depth"] == approx(peak, abs=2 * queue["checkpoint_stride"])


@pytest.mark.drivers("pocl")
def test_a_device_that_keeps_up_has_many_unflushed_and_few_pending(run, driver):
    if not driver.eager:
        pytest.skip("this driver runs nothing until a flush")
    result = run(MEASURE, "watched", "count=12000", "lead=32")
    assert result.queue["peak_unflushed"] >= 12000
    assert result.queue["peak_depth"] <= 32 + 2 * result.queue["checkpoint_stride"]
    the_warning(result, "unflushed-batch")
    assert "keeps up" in result.prose


@with_standins("pocl", "rusticl", "scripted")
@pytest.mark.parametrize("gated", [0, 1])
def test_counts_are_exact_with_eight_threads(run, driver, gated):
    each = 25000 if driver.name == "scripted" else 500 if driver.most_blocked > 4000 else 250
    result = run(MEASURE, "threads", f"count={each}", f"gated={gated}")
    queue = result.queue
    launches = sum(kernel["launches"] for kernel in result.record["kernels"])
    assert queue["commands"] - 1 == launches == result.facts["launches_run"] == 8 * each + 1
    assert queue["flushes"] == 8 * each // 50
    assert queue["waits"] == (1 if gated else 8 * each // 250 + 1)
    assert (queue["depth"], queue["unflushed"]) == (0, 0)
    if gated:
        assert queue["peak_depth"] in (launches, launches + 1)  # with the read, if none has run
    elif driver.name != "rusticl":  # whose clFinish may not wait after a flush
        assert queue["peak_depth"] <= 8 * 250 + 1


def test_looking_does_not_flush_an_unknown_driver(run):
    result = run(LOOP, "launches", "count=10000", "finish=0",
                 driver=scripted(submit="query", truth=1))
    assert (result.facts["true_flushes"], result.facts["true_unflushed_queries"]) == (0, 0)
    assert result.facts["true_peak_depth"] == result.facts["true_commands"] == 10001
    assert result.queue["depth_basis"] == "upper_bound"
    assert result.queue["peak_depth"] >= 10000
    the_warning(result, "unflushed-batch")


def test_an_unknown_driver_that_keeps_up_after_a_flush_has_no_backlog(run):
    result = run(LOOP, "launches", "count=50000", "flush=100", "finish=0",
                 driver=scripted(submit="query", truth=1))
    assert (result.facts["true_flushes"], result.facts["true_unflushed_queries"]) == (500, 0)
    assert result.queue["peak_depth"] < 1000
    assert_healthy(result)


def test_commands_that_fail_are_no_longer_pending(run):
    driver = scripted(platform=EAGER, submit="eager", fail_every=1, truth=1)
    result = run(LOOP, "launches", "count=20000", "flush=100", "finish=0", driver=driver)
    queue = result.queue
    assert queue["peak_depth"] <= 2 * queue["checkpoint_stride"]
    assert result.record["complete"]
    the_warning(result, "launch-refused")
    assert (result.facts["true_event_references"], result.facts["true_bad_handles"]) == (0, 0)


@with_standins("pocl")
@pytest.mark.parametrize("how", ["by_finish", "by_event", "by_read"])
def test_a_wait_is_counted_and_timed_on_its_own_queue(run, driver, how):
    """How near those times are to the program's own is for the benchmark to show."""
    result = run(MEASURE, "waiting", f"{how}=1")
    busy, idle = result.record["queues"]
    assert (busy["waits"], idle["waits"], idle["wait_ns"]) == (1, 0, 0)
    assert 0 < busy["wait_cpu_ns"] <= busy["wait_ns"] <= result.facts["wall_ns"]
