"""The program runs on when the layer is denied memory, descriptors or somewhere to write."""
import itertools
import os
import signal
import stat

import pytest

from drivers import EXTERNAL
from harness import program
from safety import EVERY_OPTION, SCRIPTED, as_bare, awkward, commands, every_driver

HABITS = awkward("habits")
WARNS = (program("loop"), "launches", "gated=1", "count=200")
LOW_THRESHOLD = {"CLQMEM_WARN_COMMANDS": "50"}


@every_driver
def test_a_program_that_closes_every_descriptor(run, driver, tmp_path):
    if run(HABITS, "close-descriptors", layer=False, status=None).returncode and EXTERNAL:
        pytest.skip("this driver needs its own descriptors, so the program fails even bare")
    result = run(HABITS, "close-descriptors")
    assert result.facts["launches_run"] == 400
    assert (tmp_path / "own-file").read_bytes() == b""
    assert commands(result) == 402


def test_the_layers_thread_takes_no_signal(run):
    assert run(HABITS, "wait-for-signal", driver=SCRIPTED).facts["received"] == signal.SIGUSR1


@every_driver
def test_standard_error_is_a_closed_pipe(run, driver):
    reader, writer = os.pipe()
    os.close(reader)
    result = run(*WARNS, env=LOW_THRESHOLD, stderr=writer)
    os.close(writer)
    assert result.facts["launches_run"] == 200
    assert result.warning_kinds == ["blocked-queue"]


def test_standard_error_is_closed(run):
    result = run(*WARNS, env=LOW_THRESHOLD, preexec_fn=lambda: os.close(2))
    assert result.warning_kinds == ["blocked-queue"]


def test_a_limit_on_file_size_raises_no_signal(run):
    as_bare(run, HABITS, "no-room-in-files", driver=SCRIPTED, env=LOW_THRESHOLD)


def make_null_device(path):
    try:
        os.mknod(path, stat.S_IFCHR | 0o600, os.makedev(1, 3))
    except PermissionError:
        pytest.skip("making a device file takes root")


@pytest.mark.parametrize("variable", ["CLQMEM_OUTPUT", "CLQMEM_LOG"])
@pytest.mark.parametrize("make", [make_null_device, os.mkfifo, os.mkdir])
def test_a_special_file_is_neither_replaced_nor_waited_for(run, tmp_path, variable, make):
    path = tmp_path / "special"
    make(path)
    before = path.stat()
    result = run(*WARNS, env={**LOW_THRESHOLD, variable: path}, timeout=30)
    assert result.facts["launches_run"] == 200
    assert (path.stat().st_ino, path.stat().st_mode) == (before.st_ino, before.st_mode)


def starved(run, first, last, settings):
    """Whether the layer made a request numbered `first`. The program must finish either way."""
    result = run(HABITS, "many-objects", timeout=60, env={
        **run.driver.preloading(awkward("libstarve.so")), "STARVE_FIRST": first,
        "STARVE_LAST": last, "CLQMEM_WARN_COMMANDS": "2000", **settings})
    assert result.facts["launches_run"] == (6000 if run.driver.copies_by_kernel else 3000)
    if result.record_path.exists():
        assert result.record["format"] == "clqmem"
    return (run.folder / f"refused-{first}").exists()


@pytest.mark.parametrize("lasting", [0, 1 << 30], ids=["once", "from-then-on"])
def test_each_allocation_fails_in_turn(run, lasting):
    run.driver = SCRIPTED
    for number in itertools.count(1):
        if not starved(run, number, number + lasting, EVERY_OPTION):
            break
    assert number > 5


@every_driver
@pytest.mark.parametrize("first", [1, 4, 8])
def test_no_more_memory_on_a_real_driver(run, driver, first):
    assert starved(run, first, 1 << 30, {})
