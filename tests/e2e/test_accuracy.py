"""Bytes per command and held bytes, against what the bare program or the driver itself counts."""
import pytest
from pytest import approx

from checks import EAGER, NO_CACHE, assert_healthy, kernels_take, the_warning, with_standins
from drivers import ON_STANDINS, scripted
from harness import KIB, MIB, program, sample

MEASURE = program("measure")
COUNT = 4000


@with_standins()
@pytest.mark.parametrize("work", ["", "wide=1", "write=1", "noisy=1", "flush=1"],
                         ids=lambda work: work or "small")
def test_blocked_commands_cost_what_the_bare_heap_grows_by(run, driver, work):
    count = min(COUNT, driver.most_blocked)
    command = MEASURE, "blocked", f"count={count}", work
    growth = run(*command[:3], "noisy=0", work, layer=False, env=NO_CACHE).facts["host_growth"]
    cost = approx(growth / count, rel=0.01 if driver.on_standin else 0.02)
    result = run(*command, env=NO_CACHE)
    queue = result.queue
    assert queue["bytes_basis"] == "measured"
    assert queue["bytes_per_command"] == cost
    assert queue["peak_held_bytes"] == approx(growth, rel=0.10)
    assert queue["peak_depth"] == count
    if work == "flush=1":  # what a flush takes is the queue's, and no one command's
        return
    (kind,) = result.record["command_types"]
    assert kind["commands"] == count + 1
    assert kind["bytes_per_command"] == cost
    launched = [kernel for kernel in result.record["kernels"] if kernel["launches"]]
    costs = [kernel["bytes_per_launch"] for kernel in launched]
    assert costs == ([] if work == "write=1" else [cost])


@pytest.mark.drivers("oclgrind")
def test_what_the_cxx_library_allocates_for_a_driver_counts_in_a_cxx_program(run, driver):
    command = program("measure_cxx"), "blocked", "count=1000", "wide=1"
    growth = run(*command, layer=False, env=NO_CACHE).facts["host_growth"]
    assert run(*command, env=NO_CACHE).queue["bytes_per_command"] == approx(growth / 1000, abs=16)


def assert_costs_what_it_does_bare(run, count, *work, **options):
    command = MEASURE, "mixed", f"count={count}", *work
    growth = run(*command, layer=False, env=NO_CACHE, **options).facts["host_growth"]
    queue = run(*command, env=NO_CACHE, **options).queue
    assert queue["bytes_per_command"] == approx(growth / count, rel=0.01)
    assert queue["peak_held_bytes"] == approx(growth, rel=0.10)
    return queue


@with_standins()
@pytest.mark.parametrize("work", ["period=2", "period=2 waits=8", "period=7 waits=3",
                                  "period=1000 waits=40"])
def test_commands_of_different_cost_are_not_taken_for_each_other(run, driver, work):
    assert_costs_what_it_does_bare(run, min(20000, driver.most_blocked), *work.split())


@pytest.mark.parametrize("every, more", [(2, 3000), (100, 12 * KIB), (1000, 10 * KIB), (1000, MIB)])
@pytest.mark.parametrize("passing", [0, 1], ids=["kept", "passing"])
def test_a_repeated_launch_that_sometimes_takes_more_is_seen_to(run, every, more, passing):
    driver = scripted(platform=EAGER, device="stalled", chunk_every=every, chunk_bytes=more,
                      chunk_passes=passing)
    queue = assert_costs_what_it_does_bare(run, 50000, "period=99999", "stalled=1", driver=driver)
    assert queue["commands"] == 50002


@pytest.mark.drivers(*ON_STANDINS)
@pytest.mark.parametrize("flush", [0, 1])
def test_launches_behind_a_slow_device_hold_what_they_do_bare(run, driver, flush):
    command = MEASURE, "lagging", "count=6000", f"flush={flush}"
    env = {**NO_CACHE, **kernels_take(300)}
    growth = run(*command, layer=False, env=env).facts["host_growth"]
    queue = run(*command, env=env).queue
    if driver.throttles and (flush or driver.eager):
        # Nothing piles up. What grows is a few command buffers, which the driver reuses.
        # Frees are seen in grains of 32 KiB.
        assert queue["peak_held_bytes"] <= growth + 32 * KIB
    else:
        assert queue["peak_held_bytes"] == approx(growth, rel=0.10)


@with_standins()
def test_a_kernel_s_arguments_are_counted(run, driver):
    record = run(MEASURE, "blocked", "count=10", "wide=1").record
    (wide,) = [kernel for kernel in record["kernels"] if kernel["name"].startswith("wide")]
    assert (wide["launches"], wide["buffers"], wide["buffer_bytes"]) == (11, 1, 4096)
    assert wide["argument_bytes"] == 16 * 32 + 8
    assert wide["dynamic_local_bytes"] == 2048


@with_standins()
def test_after_a_finish_the_heap_is_as_it_is_bare(run, driver):
    run(MEASURE, "finished", layer=False)  # fills the driver's cache of compiled kernels
    # A driver keeps more after a run in which its device fell behind, so a stand-in's is made to
    # do that every time. What the layer kept would show in every run.
    env = {**NO_CACHE, **kernels_take(100)}
    bare = run(MEASURE, "finished", layer=False, env=env).facts["heap_growth"]
    assert any(run(MEASURE, "finished", env=env).facts["heap_growth"] <= bare + 16 * KIB
               for _ in range(3))


@pytest.mark.parametrize("platform, most", [("NVIDIA CUDA", 64), (EAGER, 0), ("Unknown", 0)])
@pytest.mark.parametrize("gated", [0, 1])
def test_a_shared_queue_keeps_ended_events_only_where_they_pin_nothing(run, platform, most, gated):
    driver = scripted(platform=platform, submit="eager", device="stalled")
    facts = run(MEASURE, "threads", "count=5000", f"gated={gated}", driver=driver).facts
    assert facts["event_references"] == most if gated else facts["event_references"] <= most
    assert facts["last_event_references"] == 0


@pytest.mark.parametrize("platform", [EAGER, "NVIDIA CUDA", "Unknown"])
def test_after_a_finish_the_layer_keeps_no_event_and_no_buffer(run, platform):
    result = run(MEASURE, "finished", driver=scripted(platform=platform, device="stalled"))
    assert result.facts["event_references"] == 0
    assert result.facts["buffer_bytes"] == 4096
    assert (result.queue["held_bytes"], result.queue["pinned_bytes"]) == (0, 0)


@with_standins()
def test_storage_taken_at_first_use_is_not_charged_to_the_launch(run, driver):
    plain = run(program("loop"), "launches", "count=400", "finish=20").queue["bytes_per_command"]
    first = run(MEASURE, "first-uses").queue["bytes_per_command"]
    if driver.throttles:  # a plain launch costs next to nothing there, so go by the buffer's size
        assert first <= 256 * KIB / 32
    else:
        assert plain <= first * 1.25 <= plain * 2.5


def test_lazy_storage_leaves_the_scripted_size(run):
    result = run(MEASURE, "first-uses", driver=scripted(buffers="lazy", bytes=1000))
    assert result.queue["bytes_per_command"] == approx(1008, rel=0.02)


@pytest.mark.parametrize("cost, footprint", [(0, 0), (1000, 1008)])
def test_the_layer_s_own_events_are_not_counted(run, cost, footprint):
    driver = scripted(platform=EAGER, submit="eager", bytes=cost, event_bytes=4000,
                      device="stalled")
    result = run(program("loop"), "launches", "count=10000", "finish=0", driver=driver)
    assert result.queue["bytes_per_command"] == footprint
    assert ("each costs nothing" in result.prose) == (cost == 0)


def test_freeing_older_commands_does_not_lower_the_cost(run):
    driver = scripted(platform=EAGER, submit="eager", device="paced", command_us=0, bytes=1000)
    result = run(program("loop"), "launches", "count=5000", "finish=500", driver=driver)
    assert result.queue["bytes_per_command"] == approx(1008, rel=0.02)
    assert result.queue["held_bytes"] == 0


@pytest.mark.parametrize("allocator, basis, tolerance", [
    ("malloc", "measured", 0.02),
    ("mmap", "measured", 0.02),
    ("thread", "estimate", 0.15),
    ("private", "estimate", 0.15),
])
def test_the_founding_case_on_a_simulated_driver(run, allocator, basis, tolerance):
    cost, launches = 88 * KIB, 3000
    driver = scripted(allocator=allocator, bytes=cost)
    # The scripted driver runs no real kernel, so the sample finds its result wrong.
    result = run(sample("founding"), "--count", launches // 2, driver=driver, status=1)
    queue = result.queue
    assert queue["bytes_basis"] == basis
    assert queue["bytes_per_command"] == approx(cost, rel=tolerance)
    assert queue["peak_held_bytes"] == approx(cost * launches, rel=max(tolerance, 0.10))
    assert queue["peak_unflushed"] in (launches, launches + 1)
    the_warning(result, "unflushed-batch")
    assert basis == "measured" or "estimate" in result.prose
    for words in "kernel1", "kernel2", "global size of 1", "CLQMEM_LIMIT":
        assert words in result.prose


def test_the_peak_is_split_by_cause(run):
    result = run(MEASURE, "causes", driver=scripted(bytes="8K"))
    peak = result.record["peak_memory"]
    assert peak["command_bytes"] == approx(2000 * 8 * KIB, rel=0.05)
    assert peak["pinned_bytes"] == approx(24 * MIB, rel=0.02)
    assert peak["buffer_bytes"] == approx(48 * MIB, rel=0.02)
    assert peak["unattributed_bytes"] == approx(100 * MIB, rel=0.05)
    assert peak["device_bytes"] == 0
    assert peak["rss_bytes"] == approx(result.record["process"]["peak_rss_bytes"], rel=0.05)
    assert_healthy(result)


def test_device_memory_is_kept_apart(run):
    peak = run(MEASURE, "causes", driver=scripted(buffers="device")).record["peak_memory"]
    assert peak["device_bytes"] == approx(72 * MIB, rel=0.02)
    assert peak["buffer_bytes"] + peak["pinned_bytes"] < MIB


@pytest.mark.drivers("pocl")
def test_compiling_is_not_charged_to_commands(run, driver, tmp_path):
    cold = run(program("loop"), "launches", env={"POCL_CACHE_DIR": tmp_path / "cache"})
    warm = run(program("loop"), "launches", env={"POCL_CACHE_DIR": tmp_path / "cache"})
    assert cold.queue["bytes_per_command"] == approx(warm.queue["bytes_per_command"], rel=0.05)
    assert cold.queue["peak_held_bytes"] < MIB
    assert cold.record["peak_memory"]["compile_bytes"] > 0 or any(
        owner["cause"] == "program" and owner["peak_bytes"] for owner in cold.record["owners"])
    assert_healthy(cold)
