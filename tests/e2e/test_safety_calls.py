"""A program gets the driver's own answers, and may call from wherever the driver lets it."""
import re

import pytest

from safety import EVERY_OPTION, as_bare, assert_drained, awkward, commands, every_driver

pytestmark = every_driver
settings = pytest.mark.parametrize("env", [{}, EVERY_OPTION], ids=["default", "every-option"])


@settings
@pytest.mark.parametrize("scenario", ["null-handles", "bad-arguments"])
def test_a_bad_call_gets_the_drivers_own_error(run, driver, scenario, env):
    fatal = 0
    while (bare := run(awkward("answers"), scenario, f"skip={fatal}", layer=False,
                       status=None)).returncode != 0:
        assert not fatal >> bare.facts["trying"] & 1
        fatal |= 1 << bare.facts["trying"]
    assert bin(fatal).count("1") < bare.facts["trying"] / 3
    result = as_bare(run, awkward("answers"), scenario, f"skip={fatal}", env=env)
    accepted = [line for line in result.stdout.splitlines()
                if re.fullmatch(r"clEnqueue.*\) -> 0|\(clEnqueue.* != .* -> 1", line)]
    assert commands(result) == len(accepted) + 1


def test_an_extension_that_the_driver_lacks_stays_absent(run, driver):
    assert as_bare(run, awkward("answers"), "extensions").facts["clNoSuchFunction"] == 0


@settings
def test_counts_event_info_and_queue_properties_are_as_without_the_layer(run, driver, env):
    assert commands(as_bare(run, awkward("answers"), "queries", env=env)) == 401


@settings
def test_enqueues_from_callbacks(run, driver, env):
    result = as_bare(run, awkward("habits"), "enqueue-in-callbacks", env=env)
    assert result.facts["launches_run"] == 800
    assert commands(result) == 800 + 3 + 2


@settings
def test_a_failed_command(run, driver, env):
    result = as_bare(run, awkward("habits"), "failed-commands", env=env)
    assert result.facts["wait"] < 0
    assert result.facts["launches_run"] == 400
    assert_drained(result)
