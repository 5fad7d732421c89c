"""What is said of a program that dies in the driver, and of one that dies elsewhere."""
import re
from signal import SIGABRT, SIGSEGV, SIGTERM

import pytest

from harness import program
from loading import clqmem

DEATHS = program("deaths")
REFUSALS = program("refusals")
KIND = "died-after-launch"

pytestmark = pytest.mark.drivers("pocl")


def watch(run, *command, status):
    return clqmem(run, "run", "-o", "out.json", "--", *command, status=status)


def deaths(result):
    return [finding for finding in result.record["findings"] if finding["kind"] == KIND]


def shown(result):
    """The role and the line that the finding gives, in a report."""
    text = " ".join((result.stdout + result.stderr).split()).split(f"[{KIND}]")[1]
    role, line = re.match(r" (enqueued at|sampled at) .*?deaths\.c:(\d+)", text).groups()
    return role, int(line)


@pytest.mark.parametrize("scenario", ["in-kernel", "in-enqueue"])
def test_the_report_and_the_record_name_the_last_launch(run, driver, scenario):
    run(DEATHS, scenario, layer=False, status=-SIGSEGV)
    result = watch(run, DEATHS, scenario, status=-SIGSEGV)
    (finding,) = deaths(result)
    assert finding["severity"] == "warning"
    assert "its last launch, of stray," in finding["message"]
    assert shown(result) == ("enqueued at", result.facts["line"])
    assert shown(clqmem(run, "report", "out.json")) == shown(result)


def test_the_line_of_another_launch_says_that_it_is(run, driver):
    result = watch(run, DEATHS, "in-enqueue", "before=20000", status=-SIGSEGV)
    assert "its last launch, of stray," in deaths(result)[0]["message"]
    assert shown(result) == ("sampled at", result.facts["earlier_line"])
    assert "its own line is not known" in result.prose


def test_a_death_behind_a_shell_is_called_likely(run, driver):
    result = watch(run, "sh", "-c", '"$0" in-kernel; exit $?', DEATHS, status=128 + SIGSEGV)
    assert "likely died of signal 11" in deaths(result)[0]["message"]
    assert shown(result) == ("enqueued at", result.facts["line"])


@pytest.mark.parametrize("words, ending", [(["after-wait"], SIGABRT),
                                           (["after-wait", "reads=1", "before=2000"], SIGABRT),
                                           (["terminated"], SIGTERM)])
def test_no_launch_is_blamed_for_another_death(run, driver, words, ending):
    result = watch(run, DEATHS, *words, status=-ending)
    assert result.record["queues"] and not deaths(result)
    assert KIND not in result.stderr


def test_too_much_local_memory_is_told_before_the_driver_aborts(run, driver):
    limit = run(REFUSALS, "limits", layer=False).facts["local"]
    command = [REFUSALS, "tile", f"scratch={2 * limit}"]
    bare = run(*command, layer=False, status=None)
    needed = max(bare.facts["local_bytes"], 2 * limit)
    figures = f"needs {needed:,} bytes of local memory, and the device has {limit:,}"

    alone = run(*command, status=bare.returncode)
    assert figures in alone.prose
    assert figures in alone.warnings[0]["message"]

    result = watch(run, *command, status=bare.returncode)
    (warning,) = result.warnings
    assert figures in warning["message"]
    if bare.returncode:
        assert "its last launch, of tile," in deaths(result)[0]["message"]
        assert figures in result.prose.split(f"[{KIND}]")[1]
