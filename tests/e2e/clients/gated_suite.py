"""A user's tests, for the pytest plugin. Each name begins with the outcome that it should have."""
import subprocess
import sys

import numpy as np
import pyopencl as cl
import pytest

import clqmem

MIB = 1 << 20
SOURCE = "kernel void fill(global int *out) { out[get_global_id(0)] = %d; }"
limit = pytest.mark.clqmem_limit
kept = []


@pytest.fixture(scope="session")
def queue():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


def used_buffer(queue, size):
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size)  # line: made
    clqmem.name_buffer(buffer, "weights")
    cl.enqueue_copy(queue, buffer, np.zeros(size, np.uint8))
    queue.finish()
    return buffer


@pytest.fixture(scope="session")
def large(queue):
    return used_buffer(queue, 48 * MIB)


def pile_up(queue, count):
    """Gives the event that holds the commands back."""
    gate = cl.UserEvent(queue.context)
    cl.enqueue_marker(queue, wait_for=[gate])
    for _ in range(count):
        cl.enqueue_marker(queue)  # line: enqueued
    return gate


def drain(queue, gate):
    gate.set_status(cl.command_execution_status.COMPLETE)
    queue.finish()


@limit(0)
def test_passed_before_any_context():
    assert clqmem.snapshot() is None


@limit("16M")
def test_failed_by_a_buffer_that_is_gone_again(queue):
    used_buffer(queue, 32 * MIB).release()  # line: called


@limit("1M")
def test_passed_after_a_peak(queue):
    used_buffer(queue, MIB // 2)


@limit("40M")
def test_passed_with_a_buffer_counted_once(queue):
    kept.append(used_buffer(queue, 32 * MIB))


@limit("1M")
def test_passed_after_a_leak(queue):
    used_buffer(queue, MIB // 2)


@limit("16M")
def test_failed_though_it_frees_what_was_leaked(queue):
    kept.clear()
    used_buffer(queue, 24 * MIB)


@limit("1M")
def test_passed_with_a_large_fixture(queue, large):
    cl.enqueue_copy(queue, np.zeros(4, np.uint8), large)


@limit("8M")
def test_passed_though_it_compiles(queue):
    kernel = cl.Program(queue.context, SOURCE % 1).build().fill
    kernel(queue, (64,), None, used_buffer(queue, MIB)).wait()


@limit("16M")
def test_failed_although_it_then_compiles(queue):
    used_buffer(queue, 24 * MIB)
    cl.Program(queue.context, SOURCE % 2).build()


@limit("16M")
def test_failed_across_its_own_phases(queue):
    buffers = []
    for name in "first", "second":
        with clqmem.phase(name):
            buffers.append(used_buffer(queue, 12 * MIB))


@limit("16M")
@pytest.mark.xfail(strict=True)
def test_xfailed_over_its_limit(queue):
    used_buffer(queue, 24 * MIB)


@limit("16M")
def test_failed_by_itself_too(queue):
    assert used_buffer(queue, 24 * MIB).size == 0


@pytest.mark.parametrize("count", [10_000, 30_000, 20_000])
def test_failed_on_a_warning(queue, count):
    drain(queue, pile_up(queue, count))


@limit("1M")
def test_failed_by_commands_although_it_then_compiles(queue):
    drain(queue, pile_up(queue, 6000))
    cl.Program(queue.context, SOURCE % 3).build()


def test_passed_after_a_warning(queue):
    drain(queue, pile_up(queue, 10))


@pytest.mark.clqmem_allow("blocked-queue")
def test_passed_with_an_allowed_warning(queue):
    drain(queue, pile_up(queue, 10_000))


def keep_events(queue, count):
    kept.extend(cl.enqueue_marker(queue) for _ in range(count))
    queue.finish()


@pytest.mark.parametrize("turn", [1, 2])
def test_failed_by_keeping_events(queue, turn):
    for _ in range(10):
        keep_events(queue, 1000)


def test_passed_with_a_few_more_events(queue):
    keep_events(queue, 100)


@pytest.fixture
def none_kept():
    kept.clear()


def test_failed_by_keeping_fewer_events_anew(queue, none_kept):
    for _ in range(10):
        keep_events(queue, 1000)


@pytest.fixture
def faulty(queue):
    drain(queue, pile_up(queue, 10_000))


def test_error_in_a_fixture(faulty):
    pass


@limit("64 mega")
def test_error_in_its_limit():
    pass


def test_passed_with_a_quiet_child():
    code = "import pyopencl as cl; cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))"
    assert "clqmem" not in subprocess.run([sys.executable, "-c", code], check=True, text=True,
                                          capture_output=True).stderr


@pytest.mark.parametrize("start", ["a", "b"], ids=lambda start: start + "x" * 100)
def test_passed_with_a_long_id(queue, start):
    kept.append(clqmem.snapshot()["process"]["phase"])
    assert kept[-1].startswith("...xxx") and kept.count(kept[-1]) == 1
