"""clqmem check."""
import pytest

from drivers import SOURCE
from harness import KIB, MIB, program, sample
from records import VERSION_1, clqmem, finding, frame, owned, prose, queue, write_record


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
    record = write_record(tmp_path / "r.json", complete=False, end={"how": "killed"})
    assert "was killed" in check(record, status=0)
    assert "was killed" in check("--require-exit", record, status=1)
    check("--require-exit", write_record(tmp_path / "whole.json"), status=0)


@pytest.mark.drivers("pocl", "intel-discrete")
def test_a_device_budget_names_the_line_that_first_went_over(run, driver):
    record = run(sample("device-full"), "--unchecked").record_path
    source = (SOURCE / "samples/device_full.c").read_text()
    line = source[:source.index("clCreateBuffer")].count("\n") + 1
    needed = 48 * MIB + 4 * KIB
    check("--max-device", needed, record, status=0)
    text = check("--max-device", needed - 1, record, status=1)
    assert "1 B over --max-device" in text and "1 problem" in text
    assert f"first went over at device_full.c:{line} in start_tile" in text
    assert ("if it were discrete" in text) == (not driver.discrete)
    assert "in session_buffer" in check("--max-device", "1 kb", record, status=1)


def test_a_device_budget_is_for_each_device_and_goes_by_need(tmp_path):
    highs = [{"bytes": 2 * MIB, "frames": [frame(10)]},
             {"bytes": 5 * MIB, "frames": [frame(20)], "sampled": True},
             {"bytes": 9 * MIB, "frames": [frame(30)]}]
    record = write_record(tmp_path / "r.json", **owned(devices=[
        {"needed_bytes": MIB}, {"name": "big\x1b", "needed_bytes": 9 * MIB, "highs": highs}]))
    check("--max-device", "9M", record, status=0)
    text = check("--max-device", "5M", record, status=1)
    assert r"device 1 (big\x1b) is 9.0 MiB" in text and "over at app.py:30" in text
    text = check("--max-device", "2M", record, status=1)
    assert "several lines share; one of them is app.py:20" in text
    assert "2 problems" in check("--max-device", "0", record, status=1)


def test_a_record_without_owners_cannot_pass_a_device_budget(tmp_path):
    record = write_record(tmp_path / "r.json")
    check(record, status=0)
    for old in record, VERSION_1:
        assert "this record has no devices" in check("--max-device", "1T", old, status=1)


def test_a_device_budget_says_where_the_size_was_pretended(tmp_path):
    record = write_record(tmp_path / "r.json", settings={"device_bytes": MIB},
                          **owned(devices=[{}]))
    assert "pretended to have 1.0 MiB" in check("--max-device", "1G", record, status=0)
