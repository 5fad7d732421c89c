"""The peak count of live events is exact with one thread, and lies within bounds with more."""
from harness import program
from loading import clqmem


def test_the_peak_is_exact_or_marked_as_a_bound(run):
    one, four = (run(program("event_peak"), "hold", f"threads={count}") for count in (1, 4))
    events = one.record["objects"]["event"]
    assert (events["peak_live"], events["peak_live_bound"]) == (1, 1)
    events = four.record["objects"]["event"]
    assert events["peak_live"] <= 4 <= events["peak_live_bound"] <= events["peak_live"] + 3

    rows = clqmem(run, "diff", one.record_path, four.record_path).stdout.splitlines()
    (row,) = [row for row in rows if "peak live events" in row]
    mark = "<=" if events["peak_live_bound"] > events["peak_live"] else ""
    assert row.split()[3:5] == ["1", f"{mark}{events['peak_live_bound']}"]
