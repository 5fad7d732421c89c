"""CLQMEM_LIMIT bounds a queue's memory, and never hangs a correct program."""
import pytest

from checks import EAGER, assert_healthy, kernels_take, run_checked, with_standins
from drivers import ON_STANDINS, scripted
from harness import KIB, MIB, program

LAUNCHES = 1500  # as in limit.c
TIGHT = {"CLQMEM_LIMIT": "128K"}


def peak_rss(result):
    return result.record["process"]["peak_rss_bytes"]


@with_standins()
def test_released_buffers_stay_near_the_corrected_peak(run, driver):
    command, slow = (run, "pinned-buffers", "--count"), kernels_take(10000)
    run_checked(*command, 1)  # fills the driver's cache of compiled kernels
    corrected = run_checked(*command, 60, "--fixed", "--batch", 2, env=slow)
    limited = run_checked(*command, 60, env={**slow, "CLQMEM_LIMIT": "32M"})
    assert limited.stdout == corrected.stdout
    assert peak_rss(limited) <= peak_rss(corrected) + 48 * MIB
    assert limited.queue["peak_pinned_bytes"] <= 40 * MIB
    assert limited.queue["limit_stalls"] == 0
    if driver.piles_buffers:
        assert limited.queue["limit_waits"] > 0 and limited.queue["limit_wait_ns"] > 0
        assert "CLQMEM_LIMIT" in limited.stderr
    assert_healthy(limited)


@pytest.mark.parametrize("script", [
    {"platform": EAGER, "submit": "eager"},
    {"submit": "query"},
    {"allocator": "mmap"},
], ids=["eager", "unknown", "mmap"])
def test_the_driver_s_own_count_stays_under_the_limit(run, script):
    driver = scripted(device="paced", command_us=10, bytes="64K", truth=1, **script)
    result = run(program("loop"), "launches", "count=3000", "finish=0", driver=driver,
                 env={"CLQMEM_LIMIT": "8M"})
    assert 4 * MIB <= result.facts["true_peak_held_bytes"] <= 9 * MIB
    assert result.queue["flushes"] == 0  # the program made none
    assert (result.facts["true_event_references"], result.facts["true_bad_handles"]) == (0, 0)


@pytest.mark.drivers(*ON_STANDINS)
@pytest.mark.parametrize("flush", [0, 1])
def test_a_vendor_s_driver_stays_under_the_limit(run, driver, flush):
    result = run(program("measure"), "lagging", "count=12000", f"flush={flush}",
                 env={**kernels_take(100), "CLQMEM_LIMIT": "1M"})
    assert result.facts["host_growth"] <= 1.5 * MIB
    assert result.queue["limit_stalls"] == 0


def test_a_queue_under_the_limit_is_left_alone(run):
    result = run(program("loop"), "launches", driver=scripted(truth=1), env={"CLQMEM_LIMIT": "1M"})
    assert (result.facts["true_flushes"], result.queue["limit_waits"]) == (0, 0)


@with_standins("pocl", "rusticl", "scripted")
@pytest.mark.parametrize("scenario", [
    "callback-takes-mutex", "callback-enqueues", "user-event", "relayed-user-event",
    "unflushed-producer",
])
def test_a_correct_program_never_hangs(run, driver, scenario):
    env = {**TIGHT, "SCRIPTED_DEVICE": "paced", "SCRIPTED_COMMAND_US": 1}
    result = run(program("limit"), scenario, env=env, timeout=60)
    assert result.facts["launches_run"] == LAUNCHES
    assert result.record["queues"][0]["limit_stalls"] <= 1


def test_after_a_stall_it_says_so_once_and_later_holds_again(run):
    driver = scripted(device="paced", command_us=1, bytes=KIB, truth=1)
    result = run(program("limit"), "stall-then-run", driver=driver, env=TIGHT)
    assert result.facts["true_peak_depth"] == LAUNCHES
    assert result.queue["limit_stalls"] == 1
    said = [part for part in result.stderr.split("clqmem: ")[1:]
            if "CLQMEM_LIMIT" in part.split("\n\n")[0]]
    assert len(said) == 1
