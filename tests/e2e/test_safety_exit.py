"""The last report gives a driver's compiler no time to crash in, and an exit waits for no lock."""
import pytest

from drivers import scripted
from safety import awkward, commands, reports

WORKS_IN_HANDLER = awkward("endings"), "work-in-exit-handler"
BATCH = 301
EARLY = "the report comes early"


def report_follows_teardown(result):
    assert reports(result) == 1 and result.record["complete"]
    return result.stderr.index("torn down") < result.stderr.index("clqmem: no warnings")


@pytest.mark.parametrize("work, state", [("compiles", "idle"), ("computes", "busy")])
def test_exit_waits_for_a_compiler_and_not_for_a_kernel(run, work, state):
    result = run(*WORKS_IN_HANDLER, driver=scripted(at_exit=work))
    assert f"torn down while {state}" in result.stderr and EARLY not in result.stderr
    assert report_follows_teardown(result) and commands(result) == 2 * BATCH


def test_so_does_the_end_of_the_thread_that_started_opencl(run):
    result = run(awkward("endings"), "work-in-thread", driver=scripted(at_exit="compiles"))
    assert "torn down while idle" in result.stderr and report_follows_teardown(result)


def test_an_exit_handler_does_not_wait_for_a_lock_that_a_signal_left_held(run):
    result = run(awkward("endings"), "exit-inside-layer", "in_handler=1", driver=scripted(),
                 status=7, timeout=30)
    assert result.stdout.count("launches_run") == 2
    assert "a signal handler called exit" in result.stderr and "after 5 s" not in result.stderr


def test_the_report_comes_first_where_a_compiler_never_ends(run):
    result = run(*WORKS_IN_HANDLER, driver=scripted(at_exit="compiles-for-ever"))
    assert "torn down while busy" in result.stderr and EARLY in result.stderr
    assert not report_follows_teardown(result) and commands(result) == BATCH
    assert result.stdout.count("launches_run") == 2
