"""clqmem diff."""
import re

import pytest

from harness import MIB, program
from records import clqmem, finding, prose, queue, write_record


@pytest.fixture
def diff(tmp_path):
    def compare(before, after, *words):
        return prose(clqmem("diff", *words, write_record(tmp_path / "a.json", **before),
                            write_record(tmp_path / "b.json", **after)).stdout)
    return compare


def test_a_real_fix_shows_in_the_finding_and_the_queue(run):
    faulty = run(program("loop"), "launches", "count=10000", "finish=0")
    fixed = run(program("loop"), "launches", "count=12000", "finish=100")
    text = clqmem("diff", faulty.record_path, fixed.record_path).stdout
    assert max(len(line) for line in text.splitlines() if "/" not in line) <= 80
    text = prose(text)
    assert "1 warning fixed, 0 new, 0 remaining gone warning: unflushed-batch at" in text
    assert re.search(r"peak unflushed 10,00\d 100 -9,90\d", text)
    assert "kernel spin launches 10,000 12,000 +2,000" in text
    assert "0 warnings fixed, 1 new" in clqmem("diff", fixed.record_path, faulty.record_path).stdout


def test_the_same_run_has_no_changes_unless_all_is_asked_for(diff):
    assert "0 B in both" in diff({}, {}) and "No other figure changed" in diff({}, {})
    assert "queue 1 commands 100 100 peak depth 10 10" in diff({}, {}, "--all")


@pytest.mark.parametrize("before, after, expected", [
    ([queue(1, name="up"), queue(2, name="down")],
     [queue(1, name="down"), queue(2, name="up", commands=5)],
     ["queue 2 (up), was queue 1 commands 100 5 -95", "Unchanged: 1 queue"]),
    ([queue(1, commands=5000)], [queue(1, commands=3), queue(2, commands=5100)],
     ["queue 2, was queue 1 commands 5,000 5,100 +100", "queue 1, new commands - 3"]),
    ([queue(1, commands=0), queue(2, commands=56000)], [queue(1, commands=56)],
     ["queue 1, gone commands 0 -", "queue 1, was queue 2 commands 56,000 56"]),
    ([queue(1, device="a"), queue(2, device="b", commands=7)],
     [queue(1, device="b", commands=100), queue(2, device="a", commands=7)],
     ["queue 2, was queue 1 commands 100 7", "queue 1, was queue 2 commands 7 100"]),
    ([queue(1, device="a")], [queue(1, device="b", commands=9)], ["queue 1 commands 100 9"]),
    ([queue(1, name="up")], [queue(1, name="down")], ["(up), gone", "(down), new"]),
], ids=["by name", "by commands", "idle", "by device", "another device", "another name"])
def test_queues_are_paired_though_ids_shift(diff, before, after, expected):
    text = diff({"queues": before}, {"queues": after})
    assert [phrase for phrase in expected if phrase not in text] == []


def test_findings_are_paired_though_lines_move(diff):
    def at(function, line, kind="event-leak", **fields):
        return finding(kind, [{"function": function, "file": "a.py", "line": line}], queue=0,
                       **fields)

    text = diff({"findings": [at("load", 5), at("solve", 20, bytes=8 * MIB),
                              at("pool", 3, "object-leak")]},
                {"findings": [at("solve", 23, bytes=MIB), at("save", 40),
                              at("pool", 3, "object-leak", severity="note")]})
    assert "2 warnings fixed, 1 new, 1 remaining" in text
    assert "gone warning: event-leak at a.py:5 in load" in text
    assert "still warning: event-leak at a.py:23 in solve, from 8.0 MiB to 1.0 MiB" in text
    assert "eased now a note: object-leak" in text and "new warning: event-leak at a.py:40" in text


def test_a_bound_gives_no_change_and_an_estimate_a_marked_one(diff):
    loose = queue(peak_depth=900, depth_basis="upper_bound", peak_held_bytes=4096,
                  bytes_basis="estimate")
    text = diff({"queues": [loose]}, {})
    assert "peak depth <=900 10 peak held ~4.0 KiB 8.0 KiB ~+4.0 KiB" in text
