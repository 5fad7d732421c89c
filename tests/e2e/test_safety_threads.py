"""Threads that share everything lose no count. scripts/sanitize runs these to find races."""
import pytest

from drivers import ON_STANDINS, scripted
from safety import EVERY_OPTION, assert_drained, awkward, commands

# Thresholds so low that warnings, records and back-pressure all happen amid the calls.
TIGHT = {**EVERY_OPTION, "CLQMEM_WARN_COMMANDS": "32", "CLQMEM_LIMIT": "256K"}
POLLED = "Portable Computing Language"
SCRIPTS = {
    "instant": scripted(),
    "stalled": scripted(device="stalled", allocator="mmap", buffers="lazy"),
    "paced": scripted(platform=POLLED, submit="eager", device="paced", command_us=1),
    "own-thread": scripted(submit="query", device="paced", command_us=1, allocator="thread"),
}
settings = pytest.mark.parametrize("env", [{}, TIGHT], ids=["default", "tight"])


def check_mix(run, steps, *parameters, **options):
    result = run(awkward("stress"), "mix", f"steps={steps}", *parameters, **options)
    assert commands(result) == result.facts["commands"]
    assert result.facts["callbacks"] > 0
    assert_drained(result)
    assert result.record["objects"]["event"]["live"] == 0


@settings
@pytest.mark.parametrize("script", SCRIPTS)
def test_on_the_scripted_driver(run, script, env):
    check_mix(run, 1500, driver=SCRIPTS[script], env=env if script != "stalled" else {
        **env, "CLQMEM_LIMIT": None})


@settings
# Oclgrind runs one kernel at a time, and aborts.
@pytest.mark.drivers("pocl", "rusticl", *ON_STANDINS)
def test_on_a_real_driver(run, driver, env):
    """Not every driver bears enqueues from callbacks amid other threads', even bare."""
    steps = 1000 if driver.on_standin else 3000 if driver.eager else 150
    check_mix(run, steps, f"callbacks_enqueue={int(driver.name == 'pocl')}", env=env)
