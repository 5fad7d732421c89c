"""clqmem diff, by owner."""
import pytest

from harness import KIB, MIB
from records import VERSION_1, clqmem, frame, owned, owner, prose, write_record

LIBRARY = frame(90, "zeros", "array.py", library=True)
POOL = owner(200 * MIB, LIBRARY, frame(8, "model"))


def moment(seconds, *owners, process=(), devices=(), **fields):
    return {"process": {"started_unix_ms": 5, "elapsed_ns": seconds * 10**9, **dict(process)},
            **owned(*owners, devices=devices), **fields}


def leak(size, **fields):
    return owner(size, LIBRARY, frame(12, "request"), **fields)


@pytest.fixture
def diff(tmp_path):
    def compare(before, after, *words):
        text = clqmem("diff", *words, write_record(tmp_path / "a.json", **before),
                      write_record(tmp_path / "b.json", **after)).stdout
        print(text)
        assert max(len(line) for line in text.splitlines() if ".json" not in line) <= 80
        return prose(text)
    return compare


def test_two_moments_lead_with_the_line_that_grew(diff):
    before = moment(2, POOL, leak(2 * MIB), owner(50 * MIB, frame(20)), owner(KIB, frame(30)))
    after = moment(12, owner(3 * KIB, frame(30)), leak(22 * MIB), POOL,
                   owner(KIB, frame(31), cause="event"))
    text = diff(before, after)
    assert text.startswith("clqmem: two moments of one process, 10.0 s apart: 1 owner grew")
    assert ("where +20.0 MiB +2.0 MiB/s 22.0 MiB buffer app.py:12 in request "
            "-50.0 MiB -5.0 MiB/s 0 B buffer app.py:20 in main "
            "Left out: 2 lesser changes, +3.0 KiB in all.") in text
    assert "app.py:8" not in text and "array.py" not in text
    everything = diff(before, after, "--all")
    assert "app.py:8 in model" in everything and "Left out" not in everything


def test_a_slow_leak_has_a_rate_by_the_minute_whichever_record_comes_first(diff):
    text = diff(moment(610, leak(2 * MIB)), moment(10, leak(MIB)))
    assert "The later record was named first" in text and "+1.0 MiB +102 KiB/min" in text


def test_growth_that_has_no_owner_points_to_the_heap(diff):
    text = diff(moment(1, POOL, memory={"rss_bytes": 300 * MIB}),
                moment(2, POOL, memory={"rss_bytes": 340 * MIB}))
    assert "no owner grew" in text and "on the host: 200 MiB in both" in text
    assert "40.0 MiB more than the host's owners grew" in text and "run --heap" in text


@pytest.mark.parametrize("other", [{"pid": 8}, {"host": "far"}, {"started_unix_ms": 6}])
def test_two_runs_are_compared_at_their_peaks(diff, other):
    text = diff(moment(1, POOL, leak(0, peak_bytes=90 * MIB)),
                moment(2, leak(5 * MIB, peak_bytes=MIB), POOL, process=other))
    assert text.startswith(
        "clqmem: two runs, each at its peak on the host: from 290 MiB to 201 MiB, -89.0 MiB "
        "before after change what where 90.0 MiB 1.0 MiB -89.0 MiB buffer app.py:12 in request "
        "clqmem: no warnings in either run")


def test_two_builds_compare_though_addresses_folders_and_lines_move(diff):
    def build(folder, shift, last):
        return owned(*(owner(size, frame(line, file=f"/{folder}/a.c", module=f"/{folder}/a",
                                         offset=line + len(folder)))
                       for size, line in ((9 * MIB, 5), (7 * MIB, 20 + shift), (last, 30 + shift))))

    text = diff(build("old", 0, 4 * MIB), build("newer", 3, MIB))
    assert "where 4.0 MiB 1.0 MiB -3.0 MiB buffer a.c:33 in main clqmem:" in text


def test_cause_name_and_caller_tell_owners_apart(diff):
    def made_by(caller, size):
        return owner(size, frame(3, "make"), frame(caller))

    text = diff(owned(leak(8 * MIB, name="a"), made_by(40, MIB), made_by(50, MIB)),
                owned(leak(7 * MIB, name="b"), leak(6 * MIB, name="a", cause="image"),
                      made_by(40, 3 * MIB), made_by(50, 2 * MIB)))
    for row in ('-8.0 MiB buffer "a"', '+7.0 MiB buffer "b"', '+6.0 MiB image "a"',
                "+2.0 MiB buffer app.py:3 in make from app.py:40 in main",
                "+1.0 MiB buffer app.py:3 in make from app.py:50 in main"):
        assert row in text


def test_devices_are_paired_by_name_and_one_that_shares_the_hosts_memory_is_left_out(diff):
    devices = [{"name": "big"}, {"name": "small"}, {"name": "cpu", "own_memory": False}]
    text = diff(owned(leak(MIB, device_index=0), leak(MIB, device_index=2), devices=devices),
                owned(leak(3 * MIB, device_index=2), leak(9 * MIB, device_index=0),
                      devices=devices[::-1]))
    assert "on device 2 (big), was device 0 (big): from 1.0 MiB to 3.0 MiB" in text
    assert "(cpu)" not in text and text.count("app.py:12") == 1


def test_a_sampled_figure_is_no_finer_than_it_is_known(diff):
    def sampled(mebibytes, line):
        return owner(int(mebibytes * MIB), frame(line), count=1000,
                     site={"sampled": True, "count_error": 100})

    text = diff(moment(1, sampled(12.3, 1), sampled(100, 2)),
                moment(2, sampled(234.5, 1), sampled(108, 2)))
    assert "~+220 MiB ~+220 MiB/s ~230 MiB buffer app.py:1" in text
    assert "app.py:2" not in text and "~ marks an estimate" in text


def test_a_long_list_is_cut_and_the_rest_is_counted(diff):
    text = diff(moment(1), moment(2, *(owner(line * MIB, frame(line)) for line in range(10, 24))))
    assert "14 owners grew" in text and "app.py:14" in text and "app.py:13" not in text
    assert "Left out: 4 lesser changes, +46.0 MiB in all" in text


def test_names_stay_text_and_an_owner_may_have_no_line(diff):
    text = diff(owned(), owned(owner(MIB, frame(1, "\x1b[2J"), name="%s\n"),
                               owner(MIB, cause="driver"), owner(MIB, folded=9)))
    assert 'buffer "%s\\x0a" app.py:1 in \\x1b[2J' in text
    assert "driver (no line)" in text and "buffer (small owners, together)" in text


def test_a_record_of_the_first_release_is_compared_by_its_sums(tmp_path):
    text = prose(clqmem("diff", VERSION_1, write_record(tmp_path / "r.json", **owned(POOL))).stdout)
    assert "pending commands" in text and "app.py:8" in text
