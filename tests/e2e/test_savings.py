"""What to change and how much it saves: the prediction holds, and unsafe advice is not given."""
import json

import pytest
from pytest import approx

from advised import advised
from drivers import scripted
from harness import CLQMEM, MIB, sample
from lives import WEIGHTS, analysed, play, random_lives
from owned import WASTE, notes, site_in
from records import VERSION_1

ONE_DEVICE = {"weights": {**WEIGHTS, "aim": 0, "record": 1}, "queues": 2}


def prose(run, result, *options):
    text = run(CLQMEM, "report", *options, result.record_path, layer=False).stdout
    return " ".join(text.split())


def follow(run, model):
    """Takes each step in turn, and gives their kinds."""
    record = play(run, model)
    peak = need = model.needs[0]
    for saving in record["savings"]:
        assert need - saving["needed_bytes"] >= max(peak // 10, MIB)
        need = saving["needed_bytes"]
        model = advised(model, saving)
        assert need - 0.05 * peak <= play(run, model)["devices"][0]["needed_bytes"] <= need
    return [saving["kind"] for saving in record["savings"]]


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_a_random_program_needs_what_was_predicted(run, first):
    kinds = {kind for seed in range(first, first + 20)
             for kind in follow(run, random_lives(seed, (60, 250), **ONE_DEVICE))}
    assert kinds >= {"unused", "shorten"}


def test_buffers_that_commands_pin_need_a_wait(run):
    steps = {"make": 10, "launch": 30, "release": 12, "finish": 0.3}
    kinds = {kind for seed in range(8)
             for kind in follow(run, random_lives(seed, (100, 200), steps, queues=1))}
    assert "wait" in kinds


def the_saving(run, *command, kind):
    """Its corrected form must need what was predicted, and get no advice."""
    record = analysed(run, run(*command[:-1]))
    (saving,) = record["savings"]
    fixed = analysed(run, run(*command))
    assert (saving["kind"], fixed["savings"]) == (kind, [])
    assert saving["needed_bytes"] == approx(fixed["devices"][0]["needed_bytes"],
                                            abs=0.05 * record["devices"][0]["needed_bytes"])
    return saving


@pytest.mark.drivers("pocl", "intel-discrete")
def test_the_sample_s_stages_are_released_earlier(run, driver):
    saving = the_saving(run, sample("keeps-stages"), "--unchecked", "--fixed", kind="shorten")
    assert saving["waits"] == 16 and "16 waits" in saving["fix"]
    assert "main" in site_in(saving, "made at") and "run_stage" in site_in(saving, "last used at")


def test_a_pool_that_keeps_old_sizes_is_trimmed(run):
    assert the_saving(run, WASTE, "pool", "fixed=1", kind="trim-pool")["waits"] == 0


@pytest.mark.drivers("pocl")
@pytest.mark.parametrize("tidy", [0, 1])
def test_pages_that_no_command_touched(run, driver, tidy):
    if driver.discrete:
        assert analysed(run, run(WASTE, "oversized"))["savings"] == []
        return
    saving = the_saving(run, WASTE, "oversized", f"tidy={tidy}", "fixed=1", kind="oversized")
    assert "this run's input" in saving["fix"] and "scratch" in site_in(saving, "made at")
    assert analysed(run, run(WASTE, "oversized", f"at={92 * MIB}"))["savings"] == []


@pytest.mark.parametrize("words, reason", [
    ("gated=1", "a wait for it might never end"), ("threads=1", "several threads"),
    ("mapped=1", "where no command shows it"), ("indirect=1 kind=2", "where no command shows it")])
def test_no_life_is_shortened_where_that_could_harm(run, words, reason):
    def shortens(result):
        return "shorten" in [saving["kind"] for saving in analysed(run, result)["savings"]]

    assert shortens(run(WASTE, "kept", *words.split()[1:]))
    result = run(WASTE, "kept", *words.split())
    assert not shortens(result)
    text = prose(run, result)
    assert reason in text and "nothing worth saving" not in text


def test_each_view_has_the_savings_and_no_gate_fails(run):
    result = run(sample("keeps-stages"))
    assert "run it with `clqmem run`" in result.prose and "savings" not in result.record
    assert "needs 192 MiB of a device, and could do with 64.0 MiB to 64.0 MiB" in prose(run, result)
    run(CLQMEM, "check", result.record_path, layer=False)
    assert "nothing worth saving" in run(CLQMEM, "run", sample("keeps-stages"), "--fixed",
                                         layer=False).prose
    assert "savings" not in json.loads(run(CLQMEM, "report", "-f", "json", VERSION_1).stdout)


def test_tiny_blocking_reads(run):
    result = run(WASTE, "elements")
    (line,) = result.record["transfers"]
    assert [line[key] for key in ("direction", "count", "bytes", "blocking")] == [
        "read", 5000, 20000, 5000]
    assert 0 < line["blocked_ns"] < result.record["process"]["elapsed_ns"]
    (note,) = notes(result, "small-transfers")
    assert "5,000 blocking reads of 4 B" in note["message"]
    assert "read_words" in site_in(note, "enqueued at")
    for word in "fixed=1", "working=1":
        assert notes(run(WASTE, "elements", word), "small-transfers") == []


def test_a_card_that_is_fed_from_memory_that_is_not_pinned(run):
    driver = run.driver if run.driver.discrete else scripted(buffers="device")
    for fixed, unpinned_bytes in (0, 1600 * MIB), (1, 0):
        result = run(WASTE, "uploads", f"fixed={fixed}", driver=driver)
        (line,) = [each for each in result.record["transfers"] if each["direction"] == "write"]
        assert (line["bytes"], line["unpinned_bytes"]) == (1600 * MIB, unpinned_bytes)
        text = prose(run, result, "--verbose")
        assert "100 writes 1.6 GiB" in text and ("not pinned" in text) == (not fixed)


def test_the_same_sizes_again_and_again(run):
    (note,) = notes(run(WASTE, "churn"), "allocation-churn")
    assert (note["figure"], note["bytes"]) == (60, 30 * 81 * MIB)
    assert "scratch" in site_in(note, "made at")
    assert notes(run(WASTE, "churn", "fixed=1"), "allocation-churn") == []
