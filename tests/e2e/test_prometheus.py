"""The metrics, through promtool and through a node_exporter of the test's own."""
import json
import os
import signal
import socket
import urllib.request

import pytest

from harness import CLQMEM, KIB, MIB, TIMEOUT_S, program, wait_until
from readers import AWKWARD, PRINTABLE, checked_metrics, mpi_job, parse_metrics, unpacked, values
from records import VERSION_1, clqmem, finding, frame, owned, owner, queue, write_record

CAUSES = ("command pinned buffer image svm usm event kernel program queue context command-buffer "
          "driver heap").split()
KINDS = ("blocked-queue open-mapping pinned-buffers unflushed-batch backlog event-leak object-leak "
         "forked-child driver-growth outside-opencl unflushed-poll launch-refused kernel-resources "
         "serialized-queues").split()


def metrics(*records):
    return checked_metrics(clqmem("report", "--format", "prometheus", *records).stdout)


def replace_record(path, size):
    write_record(path.with_suffix(".draft"), **owned(owner(size, frame(1), name=AWKWARD))).replace(
        path)


def keep_current(run, output, *records):
    return run.start(CLQMEM, "report", "--every", "100 ms", "-o", output, *records, layer=False)


@pytest.fixture
def scrape(run):
    """Starts a node_exporter on the folder `textfiles`, and gives a function that scrapes it."""
    (run.folder / "textfiles").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    exporter = run.start(unpacked("prometheus-node-exporter", "prometheus-node-exporter"),
                         f"--web.listen-address={address}", "--collector.disable-defaults",
                         "--collector.textfile", "--collector.textfile.directory=textfiles",
                         layer=False)
    exporter.wait_for(lambda result: "Listening on" in result.stderr, "it listens")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def fetch():
        with opener.open(f"http://{address}/metrics", timeout=TIMEOUT_S) as response:
            series = parse_metrics(response.read().decode())
        assert values(series, "node_textfile_scrape_error") == [0]
        assert "level=error" not in exporter.so_far().stderr.lower()
        return series
    return fetch


def test_a_real_job_has_its_records_figures(run, scrape):
    records = mpi_job(run, 3)
    clqmem("report", "-o", run.folder / "textfiles/job.prom", *records)
    for series in metrics(*records), scrape():
        assert values(series, "clqmem_device_needed_bytes") == [48 * MIB + 4 * KIB] * 3
        for rank, path in enumerate(records):
            record = json.loads(path.read_text())
            own = [each for each in series if each[1].get("rank") == str(rank)]
            assert values(own, "clqmem_exited_processes", record=str(path)) == [1]
            assert values(own, "clqmem_host_peak_bytes") == [record["host"]["peak_bytes"]]
            assert sum(values(own, "clqmem_host_bytes")) == record["host"]["bytes"]
            assert values(own, "clqmem_commands_total") == [record["queues"][0]["commands"]]
            assert sum(values(own, "clqmem_owner_peak_bytes", name="tiles")) >= 44 * MIB


def test_a_buffers_name_stays_text(run):
    record = run(program("room"), "named", env={"BUFFER_NAME": AWKWARD}).record_path
    (size,) = values(metrics(record), "clqmem_owner_bytes", name=PRINTABLE, cause="buffer")
    assert size >= 100 * MIB


def test_figures_say_how_well_they_are_known(tmp_path):
    series = metrics(write_record(
        tmp_path / "r.json", settings={"device_bytes": 512},
        queues=[queue(depth=7, depth_basis="upper_bound", held_bytes=9, bytes_basis="estimate")],
        findings=[finding(), finding(), finding("object-leak", severity="note")],
        **owned(owner(10, frame(1), frame(2)),
                owner(20, frame(1), frame(3), site={"sampled": True}),
                owner(40, frame(1), device_index=0),
                devices=[{"global_bytes": 512, "own_memory": False}])))
    assert values(series, "clqmem_queue_pending_commands", basis="upper_bound") == [7]
    assert values(series, "clqmem_queue_held_bytes", basis="estimate") == [9]
    assert values(series, "clqmem_owner_bytes") == [30]
    assert values(series, "clqmem_owner_bytes", line="app.py:1 in main", basis="sampled") == [30]
    assert values(series, "clqmem_device_bytes", memory="host") == [40]
    assert values(series, "clqmem_device_size_bytes", basis="pretended") == [512]
    assert values(series, "clqmem_warnings") == values(series, "clqmem_findings", kind="backlog") \
        == [2]


def test_a_record_of_the_first_release_has_queues_and_the_host():
    series = metrics(VERSION_1, VERSION_1.parent / ".." / "fixtures" / VERSION_1.name)
    assert values(series, "clqmem_processes") == [1]
    assert values(series, "clqmem_queue_held_peak_bytes")
    assert values(series, "clqmem_host_bytes")


def write_crowded(path, rank):
    """Has more of everything than has series of its own. A higher rank is heavier."""
    return write_record(
        path, {"rank": rank, "peak_rss_bytes": rank * MIB}, memory={"rss_bytes": MIB},
        queues=[queue(id, held_bytes=id, peak_held_bytes=id,
                      depth_basis=("exact", "sampled", "upper_bound")[id % 3],
                      bytes_basis=("measured", "estimate")[id % 2]) for id in range(1, 31)],
        findings=[finding(kind, severity=severity) for severity in ("note", "warning")
                  for kind in KINDS + [f"new-{rank}-{n}" for n in range(9)]],
        **owned(*(owner(line, frame(line), cause=CAUSES[line % 14]) for line in range(1, 51)),
                devices=[{"needed_bytes": n, "own_memory": n % 2 == 0} for n in range(20)]))


def test_series_are_bounded_and_keep_the_heaviest_and_the_sums(tmp_path):
    records = [write_crowded(tmp_path / f"job-{rank}.json", rank) for rank in range(200)]
    series = metrics(*records)
    assert len(series) == len(metrics(*records[:40])) < 6000
    assert {int(labels["rank"]) for _, labels, _ in series if "rank" in labels} == set(
        range(168, 200))
    assert values(series, "clqmem_processes", record=f"{tmp_path}/job-*") == [168]
    assert values(series, "clqmem_resident_peak_bytes", record=f"{tmp_path}/job-*") == [167 * MIB]
    assert sum(values(series, "clqmem_resident_bytes")) == 200 * MIB
    assert sum(values(series, "clqmem_queue_held_bytes")) == 200 * sum(range(31))
    assert sum(values(series, "clqmem_host_bytes")) == 200 * sum(range(51))
    assert values(series, "clqmem_queue_held_bytes", rank="199", queue="30") == [30]
    assert values(series, "clqmem_owner_bytes", rank="199") == list(range(50, 40, -1))


def test_a_light_process_with_a_warning_keeps_its_series(tmp_path):
    records = [write_record(tmp_path / f"{rank}.json", {"rank": rank, "peak_rss_bytes": rank},
                            findings=[] if rank else [finding()]) for rank in range(40)]
    assert values(metrics(*records), "clqmem_warnings", rank="0") == [1]


def test_every_keeps_node_exporter_current_as_records_come_change_and_go(run, scrape):
    def sizes_become(*sizes):
        wait_until(lambda: sorted(values(scrape(), "clqmem_owner_bytes", name=PRINTABLE))
                   == list(sizes), f"the sizes {sizes}")

    replace_record(run.folder / "other.json", 1)
    other = keep_current(run, "textfiles/other.prom", "other.json")
    job = keep_current(run, "textfiles/job.prom", "job-*.json")
    job.wait_for(lambda result: "waiting for it" in result.stderr, "it waits")
    replace_record(run.folder / "job-0.json", 20)
    sizes_become(1, 20)
    replace_record(run.folder / "job-0.json", 30)
    replace_record(run.folder / "job-1.json", 40)
    sizes_become(1, 30, 40)
    (run.folder / "bad").write_text("{")
    (run.folder / "bad").replace(run.folder / "job-0.json")
    sizes_become(1, 40)
    (run.folder / "job-1.json").unlink()
    sizes_become(1)

    for keeper, ending in (job, signal.SIGTERM), (other, signal.SIGINT):
        keeper.process.send_signal(ending)
        assert keeper.wait().returncode == 0
    assert job.so_far().stderr.count("job-0.json: cut short") == 1
    assert set(os.listdir(run.folder / "textfiles")) == {"job.prom", "other.prom"}


def test_every_replaces_the_file_and_never_rewrites_it(run):
    output = run.folder / "out.prom"
    replace_record(run.folder / "r.json", 1)
    keep_current(run, output, "r.json")
    wait_until(output.exists, "the file")
    with open(output) as early:
        replace_record(run.folder / "r.json", 2)
        wait_until(lambda: values(parse_metrics(output.read_text()), "clqmem_owner_bytes") == [2],
                   "the new figure")
        assert values(checked_metrics(early.read()), "clqmem_owner_bytes") == [1]


def test_every_outlasts_a_failed_write(run):
    folder = run.folder / "out"
    folder.mkdir()
    replace_record(run.folder / "r.json", 1)
    keeper = keep_current(run, folder / "x.prom", "r.json", "absent.json")
    keeper.wait_for(lambda result: "absent.json" in result.stderr, "its first turn has ended")
    folder.rename(run.folder / "moved")
    keeper.wait_for(lambda result: "cannot write" in result.stderr, "it complains")
    folder.mkdir()
    wait_until((folder / "x.prom").exists, "the file")


@pytest.mark.parametrize("words, cause", [
    ("--every soon -o x.prom r.json", "not a time"),
    ("--every 0,5 -o x.prom r.json", "not a time"),
    ("--every 0 -o x.prom r.json", "not between"),
    ("--every nan -o x.prom r.json", "not between"),
    ("--every 15s -f prometheus r.json", "-o FILE"),
    ("--every 15 -o x.html r.json", "the format prometheus"),
    ("--every 15 -o x.prom -", "standard input"),
    ("--every 15 -o x.prom", "no record"),
    ("--every 15 -o x.prom r.json bad.json", "bad.json: not a clqmem record"),
    ("--every 15 -o x.prom .", "not a regular file"),
    ("--every 2min -o missing/x.prom r.json", "cannot write missing/x.prom"),
    ("--every 15 -f prometheus -o r.json r*.json", "also the output"),
])
def test_every_ends_at_once_on_bad_usage(tmp_path, words, cause):
    before = write_record(tmp_path / "r.json").read_text()
    (tmp_path / "bad.json").write_text("text")
    assert cause in clqmem("report", *words.split(), cwd=tmp_path, status=2).stderr
    assert (tmp_path / "r.json").read_text() == before and not (tmp_path / "x.prom").exists()
