"""Random calls: the layer's figures and verdicts against a model, and the model against the driver.
"""
import pytest
from pytest import approx

from checks import POLLED, functions
from drivers import scripted
from harness import KIB, program
from lives import replayed
from model import (BUFFER_LINES, CROWDED, GATED, LARGE_BYTES, OWNING, WEIGHTS, Model,
                   blocked_commands, bytes_by_line, pinned_buffers, random_program)
from owned import adding_up, owned

COST = 2048  # what malloc takes for COST - 8 bytes
THRESHOLD = 1000
BATCH_KINDS = {"blocked-queue", "unflushed-batch", "backlog"}


def replay(run, model, polled=True):
    driver = scripted(platform=POLLED if polled else "Unknown", device="stalled", truth=1,
                      submit="flush" if polled else "query", bytes=COST - 8)
    script = run.folder / "steps"
    script.write_text("".join(model.script))
    with open(script) as steps:
        result = run(program("replay"), driver=driver, stdin=steps,
                     env={"CLQMEM_WARN_COMMANDS": THRESHOLD, "CLQMEM_WARN_BYTES": "1G"})
    truth = result.facts
    assert truth["true_commands"] - truth["true_markers"] == len(model.commands)
    assert truth["true_depth"] - truth["true_pending_markers"] == sum(
        len(queue.pending) for queue in model.queues)
    assert truth["true_flushes"] == sum(queue.flushes for queue in model.queues)
    assert truth["true_bad_handles"] == 0
    assert polled or truth["true_unflushed_queries"] == 0
    return replayed(run, result)


def check_depth(seen, true, polled):
    assert seen["peak_depth"] <= true.peak_unproven
    assert len(true.pending) <= seen["depth"] <= true.commands - true.proven
    if seen["depth_basis"] == "exact":
        assert (seen["depth"], seen["peak_depth"]) == (len(true.pending), true.peak_depth)
    elif seen["depth_basis"] == "upper_bound":
        assert true.out_of_order or not polled or seen["released"]
        assert seen["peak_depth"] >= true.peak_depth
    else:
        assert polled and not true.out_of_order
        assert seen["peak_depth"] == approx(true.peak_depth, abs=2 * seen["checkpoint_stride"])


def check_queue(seen, true, blocked):
    for count in "commands", "flushes", "waits", "unflushed", "peak_unflushed":
        assert seen[count] == getattr(true, count), count
    assert seen["held_bytes"] == approx(len(true.pending) * COST, rel=0.1, abs=128 * KIB)
    assert seen["peak_held_bytes"] == approx(true.peak_depth * COST, rel=0.1, abs=128 * KIB)
    if true.commands > true.waits:
        assert seen["bytes_per_command"] == approx(COST, rel=0.02)
    assert seen["batch"]["blocked"] == len(blocked.intersection(true.pending))


def check_totals(record, model):
    rows = record["queues"]
    assert sum(max(row["folded"], 1) for row in rows) == len(model.queues)
    for count in "commands", "flushes", "unflushed":
        assert sum(row[count] for row in rows) == sum(
            getattr(queue, count) for queue in model.queues), count
    assert sum(row["pinned_bytes"] for row in rows) == bytes_by_line(pinned_buffers(model)).total()
    assert sum(kernel["launches"] for kernel in record["kernels"]) == sum(
        sum(queue.launches.values()) for queue in model.queues)
    counts = {kind: (objects["created"], objects["live"])
              for kind, objects in record["objects"].items()}
    assert counts["event"] == (len(model.events), len(set(model.event_references)))
    assert counts["buffer"] == (len(model.buffers), len(model.live_buffers) + 1)
    assert counts["queue"] == (len(model.queues), len(model.open_queues))
    assert record["events"]["finished"] <= sum(
        model.events[index].done for index in set(model.event_references))


def check_buffers_by_line(record, model):
    true = {"buffer": bytes_by_line(model.live_buffers),
            "pinned": bytes_by_line(pinned_buffers(model))}
    for line, size in BUFFER_LINES.items():
        for cause in true:
            assert owned(record, line, "device", cause) == true[cause][line], (line, cause)
            assert owned(record, line, "host", cause) == approx(
                true[cause][line], rel=0.01 if size >= LARGE_BYTES else 0.1), (line, cause)
        assert owned(record, line, "device", key="peak_bytes") == model.peak_storage[line], line


def check_commands_by_line(record, model):
    for line in "launch_many", "copy_many":
        its = [command for command in model.commands if command.line == line]
        sites = [site for site in record["sites"] if line in functions(site)]
        if 10 * len(its) >= len(model.commands):
            error = max(0.1 * len(its), 2 * sum(site["count_error"] for site in sites))
            assert sum(site["count"] for site in sites) == approx(len(its), abs=error), line
        assert owned(record, line, cause="command") == approx(
            COST * sum(not command.done for command in its), rel=0.1, abs=128 * KIB), line


def check_verdicts(record, model, blocked):
    warnings = [found for found in record["findings"] if found["severity"] == "warning"]
    kinds = {warning["kind"] for warning in warnings}
    assert "event-leak" not in kinds or len(model.events) > THRESHOLD
    for warning in warnings:
        if warning["kind"] in BATCH_KINDS:
            assert model.queues[warning["queue"] - 1].peak_unproven > THRESHOLD
        if warning["kind"] == "blocked-queue":
            assert any(not event.queue for event in model.events)
    for queue in model.queues:
        if len(blocked.intersection(queue.pending)) > THRESHOLD:
            assert "blocked-queue" in kinds
        if queue.peak_unflushed > THRESHOLD:
            assert kinds & {"unflushed-batch", "blocked-queue"}
        if queue.peak_depth > 1.25 * THRESHOLD + 128:
            assert kinds & BATCH_KINDS


def check(run, model, polled):
    record = replay(run, model, polled)
    blocked = blocked_commands(model)
    for seen in record["queues"]:
        if not seen["folded"]:
            check_queue(seen, model.queues[seen["id"] - 1], blocked)
            check_depth(seen, model.queues[seen["id"] - 1], polled)
    check_totals(record, model)
    check_buffers_by_line(adding_up(record), model)
    check_commands_by_line(record, model)
    check_verdicts(record, model, blocked)
    return record


@pytest.mark.parametrize("seed", range(60))
def test_a_random_program(run, seed):
    check(run, random_program(seed, WEIGHTS, (20, 400)), polled=seed % 2 == 0)


@pytest.mark.parametrize("seed", range(60))
def test_a_random_program_with_user_events(run, seed):
    check(run, random_program(seed, {**WEIGHTS, **GATED}, (20, 400)), polled=seed % 2 == 0)


@pytest.mark.parametrize("seed", range(30))
def test_a_random_program_with_many_buffers(run, seed):
    check(run, random_program(seed, {**WEIGHTS, **GATED, **OWNING}, (100, 600)), seed % 2 == 0)


@pytest.mark.parametrize("seed", range(6))
def test_more_queues_than_a_record_lists(run, seed):
    model = random_program(seed, {**WEIGHTS, **GATED, **CROWDED}, (1800, 2000))
    rows = check(run, model, polled=seed % 2 == 0)["queues"]
    assert len(rows) < len(model.queues)
    deepest = max(model.queues, key=lambda queue: len(queue.pending))
    assert model.queues.index(deepest) + 1 in [row["id"] for row in rows if not row["folded"]]


def test_the_last_of_more_kernels_than_a_record_lists_is_named(run):
    model = Model()
    for kernel in range(1500):
        model.do("kernel", 0, kernel)
        model.do("launch", 0, 3)
        model.do("finish")
    model.do("launch", 0, 2 * THRESHOLD)
    record = check(run, model, polled=True)
    details = {detail["label"]: detail["text"] for detail in record["findings"][0]["details"]}
    assert details["the batch"] == "kernel_1499 (2,000)"
    assert len(record["kernels"]) < 1500


def test_a_second_and_smaller_episode_is_reported(run):
    model = Model()
    for step in [("launch", 0, 8 * THRESHOLD), ("finish",), ("user_event",), ("after", 0, 0),
                 ("launch", 0, 2 * THRESHOLD), ("set_event",), ("finish",)]:
        model.do(*step)
    kinds = [found["kind"] for found in check(run, model, polled=True)["findings"]]
    assert kinds[:2] == ["blocked-queue", "unflushed-batch"]


@pytest.mark.parametrize("out_of_order", [0, 1])
@pytest.mark.parametrize("count", [20, 75, 110, 300])
def test_a_batch_that_drains_unseen_after_its_flush_is_whole_in_the_peak(run, count, out_of_order):
    model = Model()
    for step in [("queue", 1, out_of_order), ("launch", 1, count), ("flush", 1),
                 ("advance", 1, count)]:
        model.do(*step)
    seen, = [row for row in replay(run, model)["queues"] if row["id"] == 2]
    assert seen["peak_held_bytes"] == approx(count * COST, rel=0.02)
