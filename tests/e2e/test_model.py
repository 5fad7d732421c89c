"""Random calls: the layer's figures against a model, and the model against the driver."""
import pytest
from pytest import approx

from checks import POLLED
from drivers import scripted
from harness import KIB, program
from model import random_program

COST = 2048  # what malloc takes for COST - 8 bytes


def check_queue(seen, true, polled):
    for count in "commands", "flushes", "waits", "unflushed":
        assert seen[count] == getattr(true, count), count
    # A blocking command may or may not be counted while it runs.
    assert true.peak_unflushed - 1 <= seen["peak_unflushed"] <= true.peak_unflushed
    assert seen["peak_depth"] <= true.peak_unproven
    assert len(true.pending) <= seen["depth"] <= true.commands - true.proven
    if seen["depth_basis"] == "exact":
        assert seen["depth"] == len(true.pending)
        assert seen["peak_depth"] == approx(true.peak_depth, abs=1)
    elif true.out_of_order or not polled:
        assert seen["depth_basis"] == "upper_bound"
        assert seen["peak_depth"] >= true.peak_depth - 1
    else:
        assert seen["peak_depth"] == approx(true.peak_depth, abs=2 * seen["checkpoint_stride"])
    assert seen["held_bytes"] == approx(len(true.pending) * COST, rel=0.1, abs=128 * KIB)
    assert seen["peak_held_bytes"] == approx(true.peak_depth * COST, rel=0.1, abs=128 * KIB)
    if true.commands > true.waits:
        assert seen["bytes_per_command"] == approx(COST, rel=0.02)


@pytest.mark.parametrize("seed", range(60))
def test_a_random_program(run, tmp_path, seed):
    model = random_program(seed)
    polled = seed % 2 == 0
    driver = scripted(platform=POLLED if polled else "Unknown", device="stalled", truth=1,
                      submit="flush" if polled else "query", bytes=COST - 8)
    script = tmp_path / "steps"
    script.write_text("".join(model.script))
    with open(script) as steps:
        result = run(program("replay"), driver=driver, stdin=steps)

    truth, record = result.facts, result.record
    assert truth["true_commands"] == sum(queue.commands for queue in model.queues)
    assert truth["true_depth"] == sum(len(queue.pending) for queue in model.queues)
    assert truth["true_flushes"] == sum(queue.flushes for queue in model.queues)
    assert truth["true_bad_handles"] == 0
    assert polled or truth["true_unflushed_queries"] == 0

    assert [queue["id"] for queue in record["queues"]] == list(range(1, len(model.queues) + 1))
    for seen, true in zip(record["queues"], model.queues):
        check_queue(seen, true, polled)
    counts = {kind: (objects["created"], objects["live"])
              for kind, objects in record["objects"].items()}
    assert counts["event"] == (len(model.events), len(set(model.event_references)))
    assert counts["buffer"] == (model.buffers, len(model.live_buffers) + 1)
    assert counts["queue"] == (len(model.queues), len(model.open_queues))
