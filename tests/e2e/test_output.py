"""The layer's record and text: whole after a kill, and harmless when they cannot be written."""
import json
import resource
import socket

import pytest

from checks import assert_healthy, the_warning
from drivers import scripted
from harness import program

LOOP = program("loop"), "launches"
FAULTY = *LOOP, "count=20000", "finish=0"


def lines_naming(result, word):
    return [line for line in result.stderr.splitlines()
            if line.startswith("clqmem:") and str(word) in line]


def test_the_record_is_whole_and_current_after_sigkill(run, driver):
    running = run.start(*LOOP, "count=12000", "gated=1", "linger_ms=600000")
    running.wait_for(lambda now: now.record_path.exists() and now.queue["commands"] == 12000,
                     "a record of every launch")
    result = running.kill()
    assert result.returncode == -9 and not result.record["complete"]
    assert result.record["process"]["pid"] == running.process.pid
    assert result.queue["depth"] == 12000
    the_warning(result, "blocked-queue")
    levels = [level for point in result.record["timeline"] for level in point["levels"]]
    assert max(level["depth"] for level in levels) == 12000


def test_a_hang_behind_a_user_event_is_explained_while_it_lasts(run):
    running = run.start(program("faults"), "never-opens-gate", "count=5", "hang=1")
    running.wait_for(lambda now: "[blocked-queue]" in now.stderr, "the warning")
    result = running.kill()
    the_warning(result, "blocked-queue")
    assert result.queue["depth"] == 5


def test_a_usual_report_fits_one_screen(run):
    result = run(*LOOP)
    lines = result.stderr.splitlines()
    assert 3 <= len(lines) <= 40 and max(map(len, lines)) <= 80
    assert "1,001" in result.stderr
    assert_healthy(result)


def test_a_process_with_no_queue_leaves_nothing(run):
    result = run(program("commands"), "no-queue")
    assert result.stderr == "" and not result.record_path.exists()


def test_the_output_path_is_expanded(run, tmp_path):
    env = {"CLQMEM_OUTPUT": tmp_path / "a b" / "%h-%r-%p.json", "OMPI_COMM_WORLD_RANK": 7}
    (tmp_path / "a b").mkdir()
    running = run.start(*LOOP, driver=scripted(), env=env)
    assert running.wait().returncode == 0
    (path,) = (tmp_path / "a b").iterdir()
    assert path.name == f"{socket.gethostname()}-7-{running.process.pid}.json"
    assert json.loads(path.read_text())["process"]["rank"] == 7


@pytest.mark.parametrize("env", [
    {"PMI_RANK": 5, "PMIX_RANK": 1, "SLURM_PROCID": 1},
    {"OMPI_COMM_WORLD_RANK": 5, "PMI_RANK": 1, "SLURM_PROCID": 1},
    {"PMIX_RANK": 5, "SLURM_PROCID": 1},
    {"SLURM_PROCID": 5},
], ids=["mpich-in-slurm", "open-mpi-in-slurm", "pmix", "slurm"])
def test_a_rank_is_its_launchers_and_not_one_inherited(run, tmp_path, env):
    run(*LOOP, driver=scripted(), env={"CLQMEM_OUTPUT": "rank-%r.json", **env})
    assert json.loads((tmp_path / "rank-5.json").read_text())["process"]["rank"] == 5


def test_a_log_takes_all_the_text(run, tmp_path):
    result = run(*FAULTY, driver=scripted(), env={"CLQMEM_LOG": tmp_path / "log"})
    assert result.stderr == ""
    assert "clqmem: warning:" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("name, value", [
    ("CLQMEM_WARN_BYTES", "plenty"),
    ("CLQMEM_WARN_COMMANDS", "-1"),
    ("CLQMEM_LIMIT", "1,5G"),
    ("CLQMEM_TIMING", "maybe"),
    ("CLQMEM_LIMT", "64M"),
])
def test_a_bad_setting_gets_one_line_and_the_default(run, name, value):
    result = run(*LOOP, driver=scripted(), env={name: value})
    assert len(lines_naming(result, name)) == 1
    assert result.facts["launches_run"] == 1000
    assert result.record["settings"] == {"warn_commands": 8192, "warn_bytes": 64 << 20,
                                         "limit_bytes": 0, "device_bytes": 0, "heap": False,
                                         "kernels": False, "timing": False}


@pytest.mark.parametrize("name", ["CLQMEM_OUTPUT", "CLQMEM_LOG"])
@pytest.mark.parametrize("path, cause", [
    ("missing/file", "No such file or directory"),
    ("folder", "directory"),
    ("full/file", "No space left on device"),
])
def test_an_unwritable_path_gets_one_line(run, tmp_path, name, path, cause):
    for folder in "folder", "full":
        (tmp_path / folder).mkdir()
    env = {name: path, "LD_PRELOAD": program("libfull_disk.so")}
    result = run(*FAULTY, driver=scripted(), env=env)
    assert result.facts["launches_run"] == 20000
    assert result.prose.count(cause) == len(lines_naming(result, path)) == 1
    assert "[unflushed-batch]" in result.stderr


def test_a_full_disk_leaves_an_older_record_as_it_was(run, tmp_path):
    path = tmp_path / "full/record.json"
    path.parent.mkdir()
    path.write_text("older")
    run(*FAULTY, driver=scripted(),
        env={"CLQMEM_OUTPUT": path, "LD_PRELOAD": program("libfull_disk.so")})
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "older"


def test_a_limit_on_file_size_does_not_kill_the_program(run):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2500, 2500))

    result = run(*LOOP, driver=scripted(), preexec_fn=limit)
    assert result.prose.count("File too large") == 1
    assert not result.record_path.exists()
