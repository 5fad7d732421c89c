"""A record is as whole as it can be, and no view of one that stops short reassures."""
import json
import os
import re
import shlex
import stat

import pytest

import records
from harness import program, wait_until
from loading import clqmem
from records import prose
from safety import SCRIPTED, awkward, commands

ABRUPT = awkward("abrupt")
ENDINGS = {"exit_group": 0, "exec": 1, "_exit": 2, "kill": 3, "return": 4}
QUEUE, CONTEXT = "release=1", "release=2"
REASSURING = re.compile("no warnings|none with|still run|running", re.IGNORECASE)


def ending(name):
    return f"ending={ENDINGS[name]}"


def under_run(run, *words, **options):
    return clqmem(run, "run", "-o", "out.json", *words, **{"driver": SCRIPTED, **options})


def piped(*words):
    """The program as a grandchild, whose text no limit on files cuts."""
    return "sh", "-c", f"{shlex.join(map(str, words))} 2>&1 | cat"


def views(path):
    return {"text": records.clqmem("report", path).stdout,
            "job": records.clqmem("report", path, path).stdout,
            "top": records.clqmem("top", "--once", path).stdout}


def metric(path, name):
    text = records.clqmem("report", "--format", "prometheus", path).stdout
    return int(re.search(rf"^clqmem_{name}\b.* (\d+)$", text, re.MULTILINE)[1])


@pytest.mark.drivers("pocl", "scripted")
@pytest.mark.parametrize("how, release", [("exit_group", QUEUE), ("exit_group", CONTEXT),
                                          ("exec", QUEUE), ("_exit", QUEUE)])
def test_the_record_is_whole_after_a_release(run, driver, how, release):
    assert commands(run(ABRUPT, "work", ending(how), release)) == 4800


def test_a_whole_record_says_so_and_passes_as_an_exit(run):
    result = under_run(run, ABRUPT, "work", QUEUE)
    assert result.stderr.startswith("clqmem: nothing to warn of in all 4,800 commands")
    assert result.record["end"] == {"how": "exited", "commands": 4800, "has_all_commands": True}
    records.clqmem("check", "--require-exit", result.record_path)
    assert metric(result.record_path, "exited_processes") == 1
    assert metric(result.record_path, "cut_short_processes") == 0


def test_with_no_release_the_first_waits_are_recorded(run):
    assert commands(run(ABRUPT, "work", "waits=3", driver=SCRIPTED)) == 300


def test_a_loop_of_queues_seldom_waits_for_the_record(run):
    result = run(ABRUPT, "churn", "queues=5000", CONTEXT, driver=SCRIPTED)
    assert commands(result) == 5000
    assert 0 < result.facts["rewrites"] < 200


@pytest.mark.parametrize("how, status, said", [("exit_group", 0, "exited"), ("exec", 0, "exited"),
                                               ("kill", -9, "was killed")])
def test_a_record_that_stops_short_says_how_far_it_goes(run, how, status, said):
    result = under_run(run, ABRUPT, "work", "waits=200", "unawaited=7", ending(how), status=status)
    covered, known = commands(result), result.record["end"]["commands"]
    assert covered >= 400 and known == max(covered, 20000)
    assert not result.record["end"]["has_all_commands"]
    shown = views(result.record_path)
    figures = f"{covered:,}" + (" of at least 20,000" if covered < known else "")
    assert re.match(rf"clqmem: saw only the first .* and {figures} commands", shown["text"])
    assert f"The process {said} without a last record" in result.prose
    assert not any(REASSURING.search(prose(text)) for text in [result.stderr, *shown.values()])
    assert "only part of a run" in records.clqmem("check", result.record_path).stdout
    records.clqmem("check", "--require-exit", result.record_path, status=1)
    assert metric(result.record_path, "cut_short_processes") == 1


@pytest.mark.parametrize("how", ["exit_group", "exec", "_exit"])
def test_an_end_is_noticed_without_clqmem_run(run, how):
    path = run(ABRUPT, "work", ending(how), driver=SCRIPTED).record_path
    shown = views(path)
    assert "The process has ended" in prose(shown["text"])
    assert "ended after this record" in shown["top"]
    assert not any(REASSURING.search(prose(text)) for text in shown.values())


def test_a_process_id_from_elsewhere_is_not_looked_up(run):
    result = run(ABRUPT, "work", driver=SCRIPTED)
    record = result.record
    record["process"]["pid_space"] += " of another machine"
    result.record_path.write_text(json.dumps(record))
    assert "written before the process's end" in prose(views(result.record_path)["text"])


def test_check_fails_a_record_from_before_the_work(tmp_path):
    path = records.write_record(tmp_path / "r.json", complete=False,
                                queues=[records.queue(commands=0)])
    assert "not measured" in records.clqmem("check", path, status=1).stdout


def test_check_passes_a_running_service(run):
    running = run.start(program("loop"), "launches", "count=500", "linger_ms=100000",
                        driver=SCRIPTED)
    wait_until(lambda: running.record_path.exists() and commands(running.so_far()), "some work")
    assert "has ended" not in prose(records.clqmem("check", running.record_path).stdout)


# Only root can become another user. A limit on the size of files takes the record from anyone.
LOSSES = ["nobody=0", *(["nobody=1"] if os.geteuid() == 0 else [])]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("how", ["return", "kill"])
@pytest.mark.parametrize("output", [[], ["-o", "out.json"]], ids=["temporary", "kept"])
def test_a_printed_warning_is_in_the_report_of_one_that_cannot_write(run, loss, how, output):
    run.folder.chmod(0o700)
    result = clqmem(run, "run", *output, *piped(ABRUPT, "lose-rights", loss, ending(how)),
                    driver=SCRIPTED)
    assert "[blocked-queue]" in result.stdout and "[blocked-queue]" in result.stderr
    assert ("cannot write" in result.stdout) == bool(output)
    if output:
        assert result.warning_kinds == ["blocked-queue"] and commands(result) == 20000
        assert result.record["complete"] == (how == "return")


@pytest.mark.parametrize("loss", LOSSES)
def test_workers_that_cannot_write_each_get_a_record(run, loss):
    run.folder.chmod(0o700)
    under_run(run, *piped(ABRUPT, "lose-rights-in-workers", loss, QUEUE))
    saved = [json.loads(path.read_text()) for path in run.folder.glob("out*.json")]
    assert len({record["process"]["pid"] for record in saved}) == 2
    assert all(record["findings"] and record["end"]["has_all_commands"] for record in saved)


def test_a_printed_warning_is_in_the_report_when_the_disk_is_full(run):
    (run.folder / "full").mkdir()
    result = clqmem(run, "run", "-o", "full/out.json", program("loop"), "launches", "count=9000",
                    "gated=1", driver=SCRIPTED, env={"LD_PRELOAD": program("libfull_disk.so")})
    assert "[blocked-queue]" in result.stderr.split("clqmem: 1 warning for loop")[1]
    assert "older than this report" in result.prose and "clqmem: record:" not in result.stderr


def test_the_runs_folder_is_closed_to_others(run):
    result = clqmem(run, "run", "sh", "-c", 'stat -c %a "$CLQMEM_RUN"')
    assert int(result.stdout, 8) == stat.S_IRWXU
