"""The layer leaves a program's descriptors, stacks, heap, interpreter and checkers alone."""
import contextlib
import os
import re
import resource

import pytest

from checks import the_warning
from drivers import scripted
from harness import KIB, MIB, need, need_command, program
from safety import EVERY_OPTION, SCRIPTED, as_bare, awkward, commands, every_driver, reports

DESCRIPTORS, CRAMPED = awkward("descriptors"), awkward("cramped")
LOOP = program("loop"), "launches"
LOW_THRESHOLD = {"CLQMEM_WARN_COMMANDS": "50"}


@every_driver
def test_the_malloc_debugging_library(run, driver):
    result = as_bare(run, *LOOP, "gated=1",
                     env={**driver.preloading("libc_malloc_debug.so.0"), "MALLOC_CHECK_": 3})
    assert "cannot be preloaded" not in result.stderr
    assert result.queue["bytes_basis"] == "measured" and result.queue["bytes_per_command"] > 0


def test_a_tracer_of_malloc_is_not_called_where_its_file_is_missing(run, tmp_path):
    need(program("bindings").exists(), "g++ or opencl-clhpp-headers")
    result = run(program("bindings"), driver=SCRIPTED,
                 env=SCRIPTED.preloading(awkward("libtracer.so")))
    assert (tmp_path / "trace").stat().st_size > 0
    assert "submit" in result.record["sites"][0]["frames"][0]["function"]


def test_open_gives_the_lowest_free_number(run):
    assert run(DESCRIPTORS, "lowest-number", driver=SCRIPTED).facts["wrong"] == 0


@pytest.mark.parametrize("old_kernel", [0, 1])
def test_the_layer_needs_none_of_the_programs_descriptors(run, tmp_path, old_kernel):
    """The limit's line comes from the enqueuing thread, and the rest from the monitor."""
    result = as_bare(run, DESCRIPTORS, "none-left", f"old_kernel={old_kernel}", driver=SCRIPTED,
                     env={**LOW_THRESHOLD, "CLQMEM_LOG": "log", "CLQMEM_LIMIT": "64K"})
    assert result.record["complete"] and result.record["memory"]["rss_bytes"] > 0
    assert result.stderr == ""
    assert "CLQMEM_LIMIT" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("scenario", ["pipe-ends", "sandboxed", "sandboxed no_unshare=1"])
def test_the_layer_keeps_no_pipe_open(run, scenario):
    result = run(DESCRIPTORS, *scenario.split(), driver=SCRIPTED)
    assert result.facts["hung_up"] == 1
    assert reports(result) == 1 and result.record["complete"]


def test_text_follows_standard_error(run, tmp_path):
    assert run(DESCRIPTORS, "redirect", driver=SCRIPTED, env=LOW_THRESHOLD).stderr == ""
    text = (tmp_path / "own-log").read_text()
    assert "[blocked-queue]" in text and "host memory" in text


def test_streams_are_flushed_when_the_layers_thread_is_the_last(run):
    assert as_bare(run, DESCRIPTORS, "flushed-last", driver=SCRIPTED).facts["flushed"] == 1


@pytest.fixture
def full_pipe():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    os.set_blocking(reader, False)
    yield reader, writer
    os.close(reader)
    os.close(writer)


@pytest.mark.parametrize("command, env", [
    ((*LOOP, "gated=1"), {"CLQMEM_LIMIT": "64K"}),
    ((*LOOP, "gated=1"), {"CLQMEM_LIMT": "64K"}),
    ((DESCRIPTORS, "flushed-last"), {}),
], ids=["from-an-enqueue", "from-set-up", "last-thread"])
def test_a_full_standard_error_hangs_nothing(run, full_pipe, command, env):
    result = run(*command, driver=SCRIPTED, env={**LOW_THRESHOLD, **env}, stderr=full_pipe[1],
                 timeout=30)
    assert result.record["complete"] and result.warning_kinds == ["blocked-queue"]


def test_a_warning_comes_once_standard_error_has_room(run, full_pipe):
    running = run.start(*LOOP, "gated=1", "linger_ms=600000", driver=SCRIPTED, env=LOW_THRESHOLD,
                        stderr=full_pipe[1])
    running.wait_for(lambda now: now.record_path.exists() and commands(now) == 1000, "the launches")
    text = bytearray()

    def warned(_):
        with contextlib.suppress(BlockingIOError):
            text.extend(os.read(full_pipe[0], MIB))
        return b"[blocked-queue]" in text
    running.wait_for(warned, "the warning")


@pytest.mark.parametrize("name", ["cramped", "cramped_by_thread_locals"])
def test_a_small_default_stack(run, name):
    result = as_bare(run, awkward(name), "default-stack", driver=SCRIPTED, env=LOW_THRESHOLD)
    assert reports(result) == 1 and result.record["complete"]


def test_a_large_limit_on_stacks_costs_no_address_space(run):
    def mapped_bytes(stack_bytes):
        hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
        result = run(awkward("habits"), "show-process", driver=SCRIPTED,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK,
                                                           (stack_bytes, hard)))
        return int(re.search(r"^VmData:\s*(\d+)", result.stdout, re.M)[1]) * KIB
    assert mapped_bytes(1024 * MIB) < mapped_bytes(8 * MIB) + 8 * MIB


@pytest.mark.parametrize("env", [{}, {**EVERY_OPTION, "CLQMEM_LIMIT": "5M", "CLQMEM_LOG": "log"}],
                         ids=["default", "every-option"])
def test_hooks_fit_on_a_small_stack(run, env):
    """The smallest stack that a thread may have is 16 KiB."""
    assert run(CRAMPED, "stack-use", driver=SCRIPTED, env=env).facts["stack_bytes"] < 8 * KIB


@pytest.mark.parametrize("on_thread", [0, 1])
def test_a_large_heap_is_never_walked(run, on_thread):
    result = run(CRAMPED, "holes", "mib=100", f"on_thread={on_thread}", driver=SCRIPTED,
                 env={"CLQMEM_VERBOSE": 1})
    memory = result.record["memory"]
    assert result.facts["heap_walks"] == 0
    assert memory["freed_unknown"] and memory["freed_bytes"] >= 50 * MIB
    assert "How much of that is free is unknown" in result.prose
    assert "freed, kept by malloc" not in result.stderr


def test_a_small_heap_is_asked(run):
    result = run(CRAMPED, "holes", "mib=1", driver=scripted(buffers="device"))
    assert result.facts["heap_walks"] > 0 and not result.record["memory"]["freed_unknown"]


@pytest.mark.parametrize("minor", range(8, 16))
@pytest.mark.parametrize("filling", ["unmapped", "forbidden", "circular"])
def test_an_interpreter_of_another_layout_gives_native_frames(run, minor, filling):
    result = run(awkward("mock_python"), filling, f"minor={minor}", driver=SCRIPTED)
    frames = the_warning(result, "unflushed-batch")["sites"][0]["frames"]
    assert frames and all(frame["module"] for frame in frames)
    assert (result.facts["states_asked"] > 0) == (9 <= minor <= 12)


def test_valgrind_finds_no_leak(run):
    result = as_bare(run, need_command("valgrind"), "-q", "--leak-check=full", "--error-exitcode=9",
                     *LOOP, "gated=1", "count=200", driver=SCRIPTED, env=LOW_THRESHOLD)
    assert reports(result) == 1 and "==" not in result.stderr
