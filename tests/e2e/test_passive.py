"""The layer changes neither when work starts nor what waits, and says when the driver blocks."""
import pytest

from checks import assert_healthy, the_warning
from drivers import ON_STANDINS, POCL, scripted
from harness import MIB, program
from safety import as_bare

PASSIVE = program("passive")
on_standins = pytest.mark.drivers(*ON_STANDINS)
everywhere = pytest.mark.drivers("pocl", "rusticl", "oclgrind", *ON_STANDINS)


@on_standins
@pytest.mark.parametrize("work", ["flush=0", "flush=1", "flush=100", "lends=1"])
def test_the_device_gets_as_many_submissions_as_it_does_bare(run, driver, work):
    command = PASSIVE, "launches", "count=2000", work
    env = {"STANDIN_KERNEL_US": 100}
    bare = run(*command, layer=False, env=env).facts["submissions"]
    assert run(*command, env=env).facts["submissions"] == bare > 0


@on_standins
def test_a_release_waits_for_the_device_only_where_it_does_bare(run, driver):
    env = {"STANDIN_KERNEL_US": 400_000}
    bare = run(PASSIVE, "busy-buffers", "count=4", layer=False, env=env)
    layered = run(PASSIVE, "busy-buffers", "count=4", env=env)
    assert layered.facts == bare.facts


@everywhere
def test_a_release_behind_a_user_event_returns(run, driver):
    result = as_bare(run, PASSIVE, "busy-buffers", "gated=1")
    assert result.queue["peak_pinned_bytes"] == 20 * 64 * 1024


@pytest.mark.drivers("intel-integrated")
def test_buffers_that_the_driver_frees_at_once_are_not_pinned(run, driver):
    command = PASSIVE, "busy-buffers", "count=40", f"bytes={4 * MIB}"
    assert_healthy(run(*command, "idle=1"))
    busy = run(*command, "stalled=1")
    assert busy.facts["releases_after_their_launch"] == 0
    the_warning(busy, "pinned-buffers")


@pytest.mark.drivers("pocl", "rusticl", *ON_STANDINS)
def test_a_release_of_a_queue_is_a_flush_where_the_driver_makes_it_one(run, driver):
    result = run(PASSIVE, "launches", "count=1500", "lends=1", "pause=2",
                 env={"CLQMEM_WARN_COMMANDS": 1000})
    if driver.name == "rocm":
        # Only the last release flushes there, so the commands really do pile up.
        assert result.queue["peak_held_bytes"] > 1000 * result.queue["bytes_per_command"]
        the_warning(result, "unflushed-batch")
    else:
        assert result.queue["peak_unflushed"] == 1
        assert_healthy(result)


@pytest.mark.drivers("intel-integrated")
def test_a_driver_that_blocks_the_enqueue_is_said_to(run, driver):
    result = run(PASSIVE, "launches", "count=1500",
                 env={"STANDIN_KERNEL_US": 1000, "CLQMEM_WARN_COMMANDS": 1000})
    message = the_warning(result, "unflushed-batch")["message"]
    assert "blocked the host in the enqueue" in message
    assert "about" not in message and result.queue["depth_basis"] == "upper_bound"


@pytest.mark.drivers("intel-discrete")
def test_the_limit_bounds_a_discrete_card(run, driver):
    result = run(PASSIVE, "launches", "count=30000", env={"CLQMEM_LIMIT": "1M"})
    assert result.queue["peak_depth"] <= 1.5 * MIB / result.queue["bytes_per_command"]
    assert_healthy(result)


@pytest.mark.drivers("pocl", "rusticl")
def test_the_limit_does_not_wait_on_queues_behind_a_user_event(run, driver):
    queues = run(PASSIVE, "pipeline", env={"CLQMEM_LIMIT": "64K"}).record["queues"][1:]
    assert [(queue["limit_waits"], queue["limit_stalls"]) for queue in queues] == [(0, 1)] * 6


@pytest.mark.parametrize("how", ["by_finish=1", "by_event=1"])
def test_a_thread_is_cancelled_in_a_wait(run, how):
    """PoCL's waits are cancellation points."""
    assert as_bare(run, PASSIVE, "cancelled", how, driver=POCL).facts["cancelled"]


def test_a_wait_outlasts_its_queue(run):
    record = as_bare(run, PASSIVE, "outlived", driver=scripted()).record
    assert sum(max(queue["folded"], 1) for queue in record["queues"]) == 402
    assert {queue["id"]: queue["waits"] for queue in record["queues"] if queue["waits"]} == {
        1: 1, 2: 1}
    assert sum(queue["commands"] for queue in record["queues"]) == 2


@pytest.mark.parametrize("timing", ["0", "1"])
def test_after_a_fault_the_layer_lets_go_of_its_events(run, timing):
    result = run(PASSIVE, "after-a-fault", driver=scripted(), env={"CLQMEM_TIMING": timing})
    assert "profiling is off" in result.stderr
    assert result.facts["events_before"] > 0 == result.facts["events_after"]
