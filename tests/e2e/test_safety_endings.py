"""Exit, fork and exec go as they do without the layer, and the report comes once."""
import json
import random
import time

import pytest

from drivers import ON_STANDINS
from harness import CLQMEM, program, wait_until
from safety import EVERY_OPTION, SCRIPTED, as_bare, awkward, commands, every_driver, reports

ENDINGS = awkward("endings")
CHOSEN_STATUS = 7
BATCH = 300


@every_driver
@pytest.mark.parametrize("scenario, expected", [
    ("exit-blocked", 2 * BATCH + 1),
    ("exit-running", 2 * BATCH + 1),
    ("exit-from-thread", BATCH + 1),
    ("exit-from-handler", BATCH + 1),
])
def test_exit_keeps_its_status_and_reports_once(run, driver, scenario, expected):
    result = as_bare(run, ENDINGS, scenario, status=CHOSEN_STATUS)
    assert reports(result) == 1
    assert result.record["complete"]
    assert commands(result) == expected


settings = pytest.mark.parametrize("env", [{}, EVERY_OPTION], ids=["default", "every-option"])


def reported_and_gave_up(run, *words, env=None):
    result = run(ENDINGS, *words, driver=SCRIPTED, env=env, status=CHOSEN_STATUS)
    return reports(result), result.stderr.count("gave up on the last report")


@settings
def test_exit_while_other_threads_enqueue(run, env):
    for _ in range(10):
        assert reported_and_gave_up(run, "exit-amid-enqueues", env=env) == (1, 0)


@settings
def test_exit_in_the_middle_of_an_enqueue(run, env):
    """The handler may have interrupted the holder of one of the layer's locks."""
    for after_us in range(500, 5500, 500):
        assert reported_and_gave_up(run, "exit-from-handler", "busy=1", f"after_us={after_us}",
                                    env=env) in [(1, 0), (0, 1)]


@settings
def test_a_signal_handler_that_interrupts_malloc_leaves_the_report(run, env):
    assert reported_and_gave_up(run, "exit-inside-malloc", env=env) == (1, 0)


def test_a_report_that_a_signal_handler_prevents_is_said_to_be_missing(run):
    assert reported_and_gave_up(run, "exit-inside-layer") == (0, 1)


@every_driver
def test_underscore_exit_leaves_an_unfinished_record(run, driver):
    result = run(ENDINGS, "exit-at-once", "linger_ms=1500", status=CHOSEN_STATUS)
    assert reports(result) == 0
    assert not result.record["complete"]


@every_driver
def test_exec_inherits_no_descriptor(run, driver):
    assert reports(as_bare(run, ENDINGS, "exec")) == 0


def test_the_layers_thread_does_not_keep_a_process_alive(run):
    result = as_bare(run, ENDINGS, "main-thread-leaves", driver=SCRIPTED, timeout=30)
    assert reports(result) == 1
    assert result.record["complete"]


# rusticl hangs by then, also bare.
@pytest.mark.drivers("pocl", "oclgrind", "scripted", *ON_STANDINS)
def test_commands_from_an_exit_handler_are_counted(run, driver):
    if driver.name == "intel":
        pytest.skip("Intel's CPU runtime aborts by then, also bare")
    result = as_bare(run, ENDINGS, "work-in-exit-handler")
    assert reports(result) == 1
    assert commands(result) == 2 * (BATCH + 1)


@every_driver
def test_a_forked_child_does_not_repeat_the_report(run, driver):
    result = as_bare(run, ENDINGS, "fork-and-exit")
    assert result.facts == {"children": 1, "launches_run": 2 * BATCH}
    assert reports(result) == 1
    assert commands(result) == 2 * (BATCH + 1)


@pytest.mark.drivers("pocl", "rusticl", "oclgrind", "scripted", *ON_STANDINS)
def test_fork_while_another_thread_enqueues(run, driver):
    result = run(ENDINGS, "fork-amid-enqueues", f"handlers={int(driver.name == 'scripted')}")
    assert result.facts["children"] == 30
    assert reports(result) == 1


def test_a_child_that_goes_on_with_opencl_leaves_its_parents_record_alone(run):
    running = run.start(ENDINGS, "fork-and-work", driver=SCRIPTED)
    result = running.wait()
    assert (result.returncode, result.facts["children"]) == (0, 1)
    assert result.record["process"]["pid"] == running.process.pid
    assert commands(result) == BATCH + 1


def kill_after(running, seconds):
    """Kills `running` that long after its first record, and gives what the file then holds."""
    while not running.record_path.exists():
        assert running.process.poll() is None or running.record_path.exists()
        time.sleep(0.0002)
    time.sleep(seconds)
    return json.loads(running.kill().record_path.read_text())


def test_200_kills_each_leave_a_record_that_opens(run):
    """A low threshold has the record rewritten a dozen times in the first few milliseconds."""
    chance = random.Random(6)
    paths, unfinished = [], 0
    for _ in range(200):
        running = run.start(program("loop"), "launches", "gated=1",
                            f"count={chance.choice([10_000, 1_000_000])}", driver=SCRIPTED,
                            env={"CLQMEM_WARN_COMMANDS": "16"})
        unfinished += not kill_after(running, chance.random() ** 2 * 0.02)["complete"]
        paths.append(running.record_path)
    assert unfinished > 50
    run(CLQMEM, "report", *paths, layer=False)


@every_driver
def test_a_kill_leaves_a_current_record(run, driver):
    running = run.start(program("loop"), "launches", "count=500", "linger_ms=100000")
    wait_until(lambda: running.record_path.exists() and commands(running.so_far()) == 500,
               "a record of all the launches")
    assert not running.kill().record["complete"]
