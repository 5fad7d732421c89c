"""Verdicts on queues hold out of order, and at any number of queues, gates and blocks."""
import pytest
from pytest import approx

from checks import NO_CACHE, source_line, the_warning, with_standins
from drivers import POCL, scripted
from harness import MIB, program

QUEUES = program("queues")


def test_pending_commands_out_of_order_are_not_called_finished(run):
    result = run(QUEUES, "out-of-order", driver=POCL)
    queue = result.record["queues"][1]
    assert the_warning(result, "backlog")["bytes"] == approx(20000 * queue["bytes_per_command"],
                                                             rel=0.1)
    assert queue["depth_basis"] == "upper_bound" and queue["peak_depth"] >= 20001


@pytest.mark.drivers("pocl")
def test_finished_events_out_of_order_are_a_leak(run, driver):
    assert the_warning(run(QUEUES, "out-of-order", "held=0"), "event-leak")["figure"] <= 20000


@with_standins()
def test_one_forgotten_user_event_among_many(run, driver):
    result = run(QUEUES, "forgets-one-gate", env={"CLQMEM_WARN_COMMANDS": 1000})
    warning = the_warning(result, "blocked-queue")
    assert warning["figure"] == 1505
    assert "the forgotten one" in source_line(warning["sites"][0]["frames"][0])


@pytest.mark.drivers("pocl", "scripted")
def test_a_buffer_is_pinned_by_whichever_queue_is_behind(run, driver):
    result = run(QUEUES, "shares-buffers")
    the_warning(result, "blocked-queue")
    assert [queue["peak_pinned_bytes"] for queue in result.record["queues"]] == [100 * MIB, 0]


@pytest.mark.drivers("pocl")
@pytest.mark.parametrize("clone", [0, 1], ids=["kernel", "clone"])
def test_a_repeated_launch_pins_its_buffer(run, driver, clone):
    result = run(QUEUES, "pins-by-habit", f"clone={clone}")
    assert result.queue["peak_pinned_bytes"] == 16 * MIB


def test_queues_under_the_threshold_are_judged_together(run):
    result = run(QUEUES, "crowd", "each=1000", driver=scripted(bytes=2040))
    warning = the_warning(result, "unflushed-batch")
    assert "64 queues" in warning["message"] and "on each queue" in warning["fix"]
    assert warning["bytes"] == approx(64 * 1000 * 2048, rel=0.07)


def test_the_queue_at_fault_is_found_among_thousands(run):
    result = run(QUEUES, "crowd", "queues=3000", "more=9000", driver=scripted())
    assert the_warning(result, "unflushed-batch")["queue"] == 2
    assert sum(queue["waits"] for queue in result.record["queues"]) == 3001


def test_a_command_that_leaves_many_blocks_is_charged(run):
    command, env = (QUEUES, "long-wait-lists"), NO_CACHE
    growth = run(*command, driver=POCL, layer=False, env=env).facts["heap_growth"]
    record = run(*command, driver=POCL, env=env).record
    (barriers,) = [kind for kind in record["command_types"] if kind["name"] == "barrier"]
    assert barriers["bytes_per_command"] == approx(growth / 100, rel=0.02)
    assert record["queues"][0]["peak_held_bytes"] == approx(growth, rel=0.1)


@pytest.mark.drivers("pocl")
def test_with_timing_the_depth_falls_as_a_queue_drains(run, driver):
    queue = run(QUEUES, "drains-unseen", env={"CLQMEM_TIMING": 1}).record["queues"][0]
    assert (queue["depth"], queue["peak_depth"]) == (0, 1000)
