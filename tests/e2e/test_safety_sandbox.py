"""A program that forbids itself to open files ends as it does bare, and gets its report."""
import pytest

from harness import CLQMEM, MIB
from safety import SCRIPTED, as_bare, awkward, commands, reports

DESCRIPTORS = awkward("descriptors")
LOW_THRESHOLD = {"CLQMEM_WARN_COMMANDS": "50"}
NOTICE = "opened no more files"
FILTERS = pytest.mark.parametrize("fatal, all_threads", [(1, 1), (0, 1), (1, 0), (0, 0)])


def no_files(fatal=1, all_threads=1, *more):
    return DESCRIPTORS, "no-files", f"fatal={fatal}", f"all_threads={all_threads}", *more


def assert_whole(result):
    assert result.record["complete"] and commands(result) == 201
    assert result.record["process"]["peak_rss_bytes"] >= 32 * MIB
    assert "no-files" in result.record["process"]["command"]
    assert result.record["process"]["available_bytes"] > 0


@FILTERS
def test_with_the_layer_alone(run, fatal, all_threads):
    result = as_bare(run, *no_files(fatal, all_threads), driver=SCRIPTED,
                     env={**LOW_THRESHOLD, "CLQMEM_OUTPUT": None})
    assert reports(result) == 1 and "[blocked-queue]" in result.stderr
    assert (NOTICE in result.stderr) == bool(all_threads)


@FILTERS
@pytest.mark.parametrize("in_container", [0, 1])
def test_the_record_and_the_log_are_kept(run, tmp_path, fatal, all_threads, in_container):
    result = run(*no_files(fatal, all_threads, f"in_container={in_container}"), driver=SCRIPTED,
                 env={**LOW_THRESHOLD, "CLQMEM_LOG": "log"})
    assert_whole(result)
    assert result.warning_kinds == ["blocked-queue"]
    frames = result.warnings[0]["sites"][0]["frames"]
    assert "scenario_main" in [frame["function"] for frame in frames]
    assert result.stderr == "" and "host memory" in (tmp_path / "log").read_text()
    assert list(tmp_path.glob("*.tmp")) == []


@FILTERS
def test_under_the_command(run, tmp_path, fatal, all_threads):
    result = run(CLQMEM, "run", "--warn-commands=50", "-o", "record", "--",
                 *no_files(fatal, all_threads), driver=SCRIPTED, layer=False)
    result.record_path = tmp_path / "record"
    assert_whole(result)
    assert reports(result) == 1 and "clqmem: 1 warning" in result.stderr


def test_on_a_real_driver(run):
    assert_whole(as_bare(run, *no_files(), env=LOW_THRESHOLD))


def test_a_filter_before_the_first_context_turns_profiling_off(run):
    result = as_bare(run, *no_files(1, 1, "early=1"), driver=SCRIPTED, env={"CLQMEM_LOG": "log"})
    assert "profiling is off" in result.stderr and reports(result) == 0
