"""clqmem run: settings, records, streams, signals and the report."""
import json
import os
import pty
import re
import shutil
import signal
from pathlib import Path

import pytest

from drivers import SOURCE
from harness import CLQMEM, LAYER, MIB, program, wait_until
from loading import LINKED, LOADING, clqmem, script

HEALTHY = [program("loop"), "launches", "count=300"]
FAULTY = [program("loop"), "launches", "count=9000", "gated=1"]
COUNT_SIGNALS = """#!/usr/bin/python3
import os, signal, sys
wanted = {int(sys.argv[1]), signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (info := signal.sigwaitinfo(wanted)).si_signo != signal.SIGRTMAX:
    print("got", "parent" if info.si_pid == os.getppid() else "other", flush=True)
sys.exit(42)
"""


def shell(words):
    return " ".join(map(str, words))


def launch_line():
    lines = (SOURCE / "tests/programs/rig.c").read_text().splitlines()
    numbers = [n for n, line in enumerate(lines, 1) if "clEnqueueNDRangeKernel" in line]
    return f"rig.c:{numbers[0]}"


def is_gone(pid):
    try:
        return ") Z" in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_the_report_is_that_of_the_record_and_comes_once(run):
    result = clqmem(run, "run", "-o", "out.json", "--", *FAULTY)
    assert result.facts["launches_run"] == 9000
    assert result.record["complete"] and result.warning_kinds == ["blocked-queue"]
    assert "clqmem: warning:" in result.stderr
    report = clqmem(run, "report", "out.json").stdout
    assert launch_line() in report
    assert result.stderr.count(report) == 1
    assert result.stderr.count(report.splitlines()[0]) == 1


def test_without_a_file_it_reports_and_leaves_nothing(run):
    temporary = run.folder / "tmp"
    temporary.mkdir()
    result = clqmem(run, "run", *HEALTHY, env={"TMPDIR": temporary})
    assert "301" in result.stderr
    assert not list(run.folder.rglob("*.json")) and not list(temporary.iterdir())


def test_flags_become_settings_and_beat_variables(run):
    result = clqmem(run, "run", "-o", "out.json", "--limit", "1.5 GiB", "--warn-commands=5,000",
                    "--warn-bytes", "8mb", "--kernels", "--timing", "--device-memory", "0.5gb",
                    *HEALTHY, env={"CLQMEM_LIMIT": "1M", "CLQMEM_OUTPUT": "other.json",
                                   "CLQMEM_DEVICE_MEMORY": "1"})
    assert result.record["settings"] == {"limit_bytes": 1536 * MIB, "warn_commands": 5000,
                                         "warn_bytes": 8 * MIB, "kernels": True, "timing": True,
                                         "device_bytes": 512 * MIB, "heap": False}
    assert not (run.folder / "other.json").exists()


@pytest.mark.parametrize("words, value", [(["--heap"], "1"), ([], "0")])
def test_heap_sets_its_variable(run, words, value):
    result = clqmem(run, "run", *words, "printenv", "CLQMEM_HEAP", env={"CLQMEM_HEAP": "0"})
    assert result.stdout == f"{value}\n"


def test_a_record_under_another_formats_name_is_called_a_record(run):
    assert "x.prom gets the record" in clqmem(run, "run", "-o", "x.prom", "true").stderr
    assert "gets the record" not in clqmem(run, "run", "-o", "trace.json", "true").stderr


def test_variables_hold_where_there_is_no_flag(run):
    result = clqmem(run, "run", *HEALTHY, env={"CLQMEM_LIMIT": "9M", "CLQMEM_OUTPUT": "out.json"})
    assert result.record["settings"]["limit_bytes"] == 9 * MIB


def test_a_log_takes_warnings_and_report_and_keeps_what_it_held(run):
    log = run.folder / "text.log"
    log.write_text("before\n")
    result = clqmem(run, "run", "--log", "text.log", *FAULTY)
    assert result.stderr == ""
    text = log.read_text()
    assert text.startswith("before\nclqmem: warning:") and launch_line() in text


@pytest.mark.parametrize("words, cause", [
    (["--limit", "lots"], "--limit 'lots': not a size"),
    (["--warn-bytes", "1,5G"], "ambiguous"),
    (["--warn-commands", "-1"], "not a whole number"),
    (["--warn-commands", "0"], "above zero"),
    (["--device-memory", "0"], "above zero"),
    (["--device-memory", "half"], "--device-memory 'half': not a size"),
    (["--timing=1"], "takes no value"),
    (["--bogus"], "unknown option '--bogus'"),
    (["-o", "missing/out.json"], "No such file"),
    (["-o", "."], "Is a directory"),
    (["-o", ""], "empty"),
    (["-o", "-"], "standard output"),
    (["-o", "pipe"], "regular file"),
    (["-o", "touches"], "the program itself"),
    (["-o", "run-0.out"], "own output"),
    (["-o", "x.trace.json"], "that names a trace"),
    (["-o", "100%.json"], "only %p"),
    (["--log", "missing/log"], "cannot log"),
    (["--loader", "missing.so"], "No such file"),
    (["--loader", LOADING / "libOpenCL.so.1"], "supports layers"),
])
def test_bad_usage_is_refused_before_the_program_runs(run, words, cause):
    os.mkfifo(run.folder / "pipe")
    touches = script(run.folder, "touches", "#!/bin/sh\ntouch ran\n")
    assert cause in clqmem(run, "run", *words, "--", touches, status=2).stderr
    assert not (run.folder / "ran").exists()


def test_a_program_that_cannot_start(run):
    (run.folder / "plain").write_text("text")
    assert "no program" in clqmem(run, "run", "--", status=2).stderr
    assert "'absent': No such file" in clqmem(run, "run", "absent", status=127).stderr
    assert "Permission denied" in clqmem(run, "run", "./plain", status=126).stderr


def test_streams_arguments_and_status_are_the_programs(run):
    source = run.folder / "input"
    source.write_text("in\n")
    with source.open() as stdin:
        result = clqmem(run, "run", "sh", "-c", 'cat; echo "$@"; echo err >&2; exit 37', "sh",
                        "--help", "-o", "a  b", stdin=stdin, status=37)
    assert result.stdout == "in\n--help -o a  b\n"
    assert result.stderr.startswith("err\n")


def test_the_program_starts_with_the_descriptors_and_signals_it_would_have(run):
    def start_oddly():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})

    for look in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        bare = run(*look, layer=False, preexec_fn=start_oddly).stdout
        assert clqmem(run, "run", *look, preexec_fn=start_oddly).stdout == bare


def test_the_status_survives_a_reader_that_has_gone(run):
    reading, writing = os.pipe()
    os.close(reading)
    result = clqmem(run, "run", "sh", "-c", "exit 9", stderr=writing, status=None)
    os.close(writing)
    assert result.returncode == 9


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_is_passed_on(run, number):
    counter = script(run.folder, "counter", COUNT_SIGNALS)
    running = run.start(CLQMEM, "run", counter, int(number), layer=False)
    running.wait_for(lambda result: "ready" in result.stdout, "its start")
    running.process.send_signal(number)
    running.process.send_signal(signal.SIGRTMAX)
    result = running.wait()
    assert (result.returncode, result.stdout) == (42, "ready\ngot parent\n")


def test_control_c_arrives_once(run):
    counter = script(run.folder, "counter", COUNT_SIGNALS)
    keyboard, terminal = pty.openpty()
    running = run.start(CLQMEM, "run", counter, int(signal.SIGINT), layer=False,
                        preexec_fn=lambda: os.close(os.open(os.ttyname(terminal), os.O_RDWR)))
    running.wait_for(lambda result: "ready" in result.stdout, "its start")
    running.process.send_signal(signal.SIGSTOP)  # so that a second one could not merge with it
    os.write(keyboard, b"\x03")
    running.wait_for(lambda result: "got" in result.stdout, "the interrupt")
    running.process.send_signal(signal.SIGCONT)
    running.process.send_signal(signal.SIGRTMAX)
    assert running.wait().stdout == "ready\ngot other\n"
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_program_is_reported_with_its_lines(run, number):
    running = run.start(CLQMEM, "run", "-o", "out.json", *FAULTY, "linger_ms=600000", layer=False)
    running.wait_for(lambda result: "clqmem: warning:" in result.stderr, "the warning")
    os.kill(json.loads((run.folder / "out.json").read_text())["process"]["pid"], number)
    result = running.wait()
    assert result.returncode == -number
    report = result.stderr.partition(f"killed by signal {int(number)}")[2]
    assert "[blocked-queue]" in report and launch_line() in report


def test_killing_the_command_kills_the_program(run):
    running = run.start(CLQMEM, "run", "sh", "-c", "echo pid=$$; exec sleep 600", layer=False,
                        env={"TMPDIR": run.folder})
    pid = running.wait_for(lambda result: result.facts, "its start").facts["pid"]
    running.process.kill()
    assert wait_until(lambda: is_gone(pid), "the program's end")


def test_one_opencl_child_gets_exactly_the_file_wherever_it_goes(run):
    here = run.folder / "100%p sure"
    here.mkdir()
    clqmem(run, "run", "-o", "out.json", "sh", "-c", f"cd /; {shell(HEALTHY)}; true", cwd=here)
    assert [path.name for path in here.iterdir()] == ["out.json"]


def test_each_child_gets_a_record_and_all_are_reported(run):
    loop = f"{program('loop')} launches"
    result = clqmem(run, "run", "-o", "out.json", "sh", "-c",
                    f"{loop} count=110; {loop} count=220 & {loop} count=330; wait")
    records = {path.name: json.loads(path.read_text()) for path in run.folder.glob("out*.json")}
    assert sorted(r["queues"][0]["commands"] for r in records.values()) == [111, 221, 331]
    assert records.pop("out.json")["queues"][0]["commands"] == 111
    assert all(name == f"out.{r['process']['pid']}.json" for name, r in records.items())
    assert all(count in result.stderr for count in ("111", "221", "331"))


def test_a_child_that_outlives_the_program_keeps_its_record(run):
    text = (f"{shell(HEALTHY)} linger_ms=600000 & "
            'while [ ! -s "$CLQMEM_OUTPUT" ]; do sleep 0.05; done; echo pid=$!')
    result = clqmem(run, "run", "sh", "-c", text, env={"TMPDIR": run.folder})
    os.kill(result.facts["pid"], signal.SIGKILL)
    path = re.search(r"still running; its record goes on in (\S+)", result.prose)[1]
    assert json.loads(Path(path).read_text())["process"]["pid"] == result.facts["pid"]


@pytest.fixture
def earlier(run):
    """The bytes of out.json, as a faulty run left it."""
    return clqmem(run, "run", "-o", "out.json", *FAULTY).record_path.read_bytes()


@pytest.mark.parametrize("words, why", [
    (["true"], "the layer never loaded"),
    (["env", "NO_QUEUE=1", LINKED], "made no command queue"),
    # What a process leaves if it is killed between its first queue and its first record.
    (["sh", "-c", 'cd "$CLQMEM_RUN"; touch loaded; printf %s "$CLQMEM_OUTPUT" > record-1'],
     "from an earlier run"),
])
def test_an_earlier_record_is_neither_shown_nor_lost(run, earlier, words, why):
    result = clqmem(run, "run", "-o", "out.json", *words)
    assert why in result.prose and "blocked-queue" not in result.stderr
    assert result.record_path.read_bytes() == earlier


def test_a_new_record_replaces_the_earlier_one(run, earlier):
    result = clqmem(run, "run", "-o", "out.json", *HEALTHY)
    assert result.queue["commands"] == 301 and "blocked-queue" not in result.stderr


def test_other_layers_stay_and_ours_comes_first_and_once(run):
    other = LOADING / "libother_layer.so"
    layers = {"OPENCL_LAYERS": f"{other}:{LAYER}::/elsewhere/libclqmem.so"}
    result = clqmem(run, "run", "-o", "out.json", "sh", "-c", f"echo $OPENCL_LAYERS; {LINKED}",
                    env=layers)
    assert result.stdout.startswith(f"{LAYER}:{other}\n")
    assert "the other layer saw clFinish" in result.stdout and result.queue["waits"] == 1


def test_it_works_from_a_moved_build_tree_with_an_awkward_name(run):
    tree = run.folder / "a b:c"
    for source, place in ((CLQMEM, "src/cli"), (LAYER, "layer")):
        (tree / place).mkdir(parents=True)
        shutil.copy(source, tree / place)
    link = run.folder / "clqmem"
    link.symlink_to(tree / "src/cli/clqmem")
    result = clqmem(run, "run", "-o", "out.json", "sh", "-c",
                    f'realpath "$OPENCL_LAYERS"; {LINKED}', command=link)
    assert result.stdout.startswith(f"{tree}/layer/libclqmem.so\n") and result.queue["waits"] == 1
