"""What the safety tests share: their programs, and a run compared with the same run bare."""
import re

import pytest

from drivers import ON_STANDINS, scripted
from harness import program

# For programs that check what their kernels compute, which no driver on a stand-in does.
drivers_that_compute = pytest.mark.drivers("pocl", "rusticl", "oclgrind")
every_driver = pytest.mark.drivers("pocl", "rusticl", "oclgrind", *ON_STANDINS)
# It has no threads or exit handlers of its own, so a fault there is the layer's.
SCRIPTED = scripted()
EVERY_OPTION = {"CLQMEM_TIMING": "1", "CLQMEM_KERNELS": "1", "CLQMEM_LIMIT": "64M"}


def awkward(name):
    return program("safety") / name


def as_bare(run, *command, status=0, **options):
    """Runs bare and under the layer. Both must end with `status` and print the same."""
    bare = run(*command, layer=False, status=status, **options)
    layered = run(*command, status=status, **options)
    assert layered.stdout == bare.stdout
    return layered


def reports(result):
    """How many times the table of queues was printed."""
    return len(re.findall(r"^ *queue +.*commands", result.stderr, re.MULTILINE))


def commands(result):
    return sum(queue["commands"] for queue in result.record["queues"])


def assert_drained(result):
    """On rusticl a finish after a flush may return early, so it does not prove a queue empty."""
    for queue in result.record["queues"]:
        unproven = 2 * max(1, queue["checkpoint_stride"]) if queue["platform"] == "rusticl" else 0
        assert queue["depth"] <= unproven
