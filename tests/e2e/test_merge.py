"""Several records in one report."""
import json
import re
import socket

from harness import MIB, need_command, program
from records import clqmem, finding, frame, owned, owner, prose, queue, write_record


def rows_of(text):
    """The (host, rank) of each row of the table of processes."""
    table = text[text.index("\nhost "):text.index("\nDepth, held")]
    return [tuple(line.split()[:2]) for line in table.splitlines()[2:]]


def rank_record(folder, host, rank, **fields):
    return write_record(folder / f"{host}-{rank}.json", {"host": host, "rank": rank}, **fields)


def test_an_mpi_job_is_merged_with_its_faulty_rank_first(run):
    # One command for all ranks: Debian 13's mpirun crashes on several that are joined by colons.
    rank = 'exec "$0" launches count=10000 gated=$((OMPI_COMM_WORLD_RANK == 2))'
    run(need_command("mpirun", "openmpi-bin"), "--allow-run-as-root", "--oversubscribe",
        "--host", "localhost:4", "--mca", "plm_rsh_agent", "false",  # one host needs no ssh
        "-n", "4", "sh", "-c", rank, program("loop"),
        env={"CLQMEM_OUTPUT": run.folder / "job-%h-%r.json", "HWLOC_COMPONENTS": "-opencl"})
    records = sorted(run.folder.glob("job-*.json"))
    text = clqmem("report", *records).stdout
    host = socket.gethostname()
    assert [rank for _, rank in rows_of(text)] == ["2", "0", "1", "3"]
    assert f"4 processes on 1 host, 1 with warnings. The outlier is {host} rank 2" in prose(text)
    assert "[blocked-queue]" in text
    assert "rank 2): warning" in prose(clqmem("check", *records, status=1).stdout)


def test_the_rest_follow_by_host_and_rank_whatever_the_order_given(tmp_path):
    places = [("n10", 11), ("n2", 10), ("n2", 9), ("n10", 0)]
    records = [rank_record(tmp_path, *place) for place in places]
    records.append(rank_record(tmp_path, "n3", 5, queues=[queue(peak_held_bytes=50 * MIB)]))
    text = clqmem("report", *records).stdout
    assert rows_of(text) == [("n3", "5"), ("n2", "9"), ("n2", "10"), ("n10", "0"), ("n10", "11")]
    assert "outlier is n3 rank 5, with peaks of 50.0 MiB held" in prose(text)
    assert "others are 8.0 KiB, 0 B and 100 MiB" in prose(text)
    assert text == clqmem("report", *reversed(records)).stdout
    merged = json.loads(clqmem("report", "--format", "json", *records).stdout)
    assert [record["process"]["rank"] for record in merged] == [5, 9, 10, 0, 11]


def test_equal_processes_have_no_outlier_and_share_one_warning(tmp_path):
    leak = finding("event-leak", [{"function": "step", "file": "a.py", "line": 4}])
    records = [rank_record(tmp_path, "n", rank, findings=[leak] + [finding()] * (rank < 5))
               for rank in range(6)]
    text = prose(clqmem("report", *records).stdout)
    assert "None stands out" in text and "event-leak at a.py:4 in step: every process" in text
    assert "backlog: n rank 0, n rank 1, n rank 2 and 2 more" in text


def test_bounds_and_killed_processes_are_marked(tmp_path):
    text = clqmem("report", write_record(tmp_path / "a.json", complete=False), rank_record(
        tmp_path, "n", 1, queues=[queue(depth_basis="upper_bound", bytes_basis="estimate")])).stdout
    assert re.search(r"<=10 +~8.0 KiB", text) and "*pid 7" in text
    assert "<= an upper bound. * marks a record that stops before" in prose(text)


def test_the_largest_owners_are_summed_over_the_processes(tmp_path):
    def rank(number, *more):
        return write_record(tmp_path / f"{number}.json", {"rank": number}, **owned(
            *more, owner(0, frame(8), peak_bytes=(number + 1) * 10 * MIB),
            *(owner(MIB, frame(9), device_index=index) for index in range(3)),
            devices=[{}, {}, {"own_memory": False}]))

    text = prose(clqmem("report", rank(0), rank(1, owner(40 * MIB, frame(12), cause="svm")),
                        rank(2), rank_record(tmp_path, "n", 3)).stdout)
    assert "60.0 MiB 30.0 MiB 3 buffer app.py:8 in main 40.0 MiB 40.0 MiB 1 svm app.py:12" in text
    assert re.search(r"on the devices.* 6.0 MiB 1.0 MiB 3 buffer app.py:9", text)
