"""clqmem check."""
import pytest

from harness import MIB, program
from records import clqmem, finding, prose, queue, write_record


def check(*words, status):
    return prose(clqmem("check", *words, status=status).stdout)


def test_a_real_fault_fails_and_its_fix_passes(run):
    faulty = run(program("loop"), "launches", "count=10000", "gated=1").record_path
    fixed = run(program("loop"), "launches", "count=10000").record_path
    assert "[blocked-queue]" in check(faulty, status=1)
    assert "check passed" in check("--max-depth", "200", "--max-held", "1M", fixed, status=0)
    assert "1 warning allowed" in check("--allow", "blocked-queue", faulty, status=0)
    text = check("--allow", "blocked-queue", "--max-depth", "9999", fixed, faulty, status=1)
    assert str(faulty) in text and str(fixed) not in text and "1 problem in 2 records" in text


def test_allow_excuses_only_its_kinds_and_notes_never_fail(tmp_path):
    record = write_record(tmp_path / "r.json", findings=[
        finding("backlog"), finding("event-leak"), finding("object-leak", severity="note")])
    text = check("--allow", "backlog", record, status=1)
    assert "[event-leak]" in text and "[backlog]" not in text
    check("--allow", "backlog", "--allow", "event-leak", record, status=0)
    check("--allow=event-leak,backlog", record, status=0)


@pytest.mark.parametrize("option, peak", [
    ("--max-held", 3 * MIB), ("--max-pinned", 5 * MIB), ("--max-depth", 700),
    ("--max-unflushed", 900), ("--max-rss", 100 * MIB),
])
def test_a_budget_may_be_reached_and_not_passed(tmp_path, option, peak):
    record = write_record(tmp_path / "r.json", queues=[queue(), queue(
        2, peak_held_bytes=3 * MIB, peak_pinned_bytes=5 * MIB, peak_depth=700, peak_unflushed=900)])
    check(option, peak, record, status=0)
    text = check(option, peak - 1, record, status=1)
    assert f"over {option}" in text and "1 problem" in text
    assert "bound" not in text and "estimate" not in text
    check(option, 0, record, status=1)


def test_a_bound_or_an_estimate_over_budget_fails_and_is_named(tmp_path):
    record = write_record(tmp_path / "r.json", queues=[
        queue(peak_depth=5000, depth_basis="upper_bound", bytes_basis="estimate")])
    assert "only an upper bound" in check("--max-depth", "4,999", record, status=1)
    assert "an estimate" in check("--max-held", "1.5 KiB", record, status=1)
    check("--max-depth", "5000", record, status=0)


def test_a_killed_process_is_noted_and_fails_on_request(tmp_path):
    record = write_record(tmp_path / "r.json", complete=False)
    assert "was killed" in check(record, status=0)
    assert "was killed" in check("--require-exit", record, status=1)
    check("--require-exit", write_record(tmp_path / "whole.json"), status=0)
