"""Builds that fail, in a program that never makes a queue."""
import pytest

from harness import program
from loading import clqmem

BUILDS = program("builds")


def only_note(result):
    (note,) = result.record["findings"]
    assert (note["kind"], note["severity"]) == ("build-failed", "note")
    assert not result.record["queues"]
    return note


@pytest.mark.parametrize("scenario, call", [("build", "clBuildProgram"),
                                            ("compile", "clCompileProgram")])
def test_the_note_has_the_error_and_the_logs_first_error(run, driver, scenario, call):
    result = run(BUILDS, scenario)
    assert result.facts["status"] == run(BUILDS, scenario, layer=False).facts["status"] < 0
    note = only_note(result)
    assert note["message"].startswith(f"{call} failed with CL_")
    assert note["message"].endswith(f"_PROGRAM_FAILURE ({result.facts['status']})")
    (build,) = result.record["failed_builds"]
    assert "undeclared_name" in build["log_line"] and "\n" not in build["log_line"]
    assert "undeclared_name" in result.prose.split("[build-failed]")[1]


@pytest.mark.parametrize("words", [["build"], ["link"], ["link", "asks=0"]])
def test_the_report_names_the_line(run, words):
    result = clqmem(run, "run", "--", BUILDS, *words)
    report = result.prose.rsplit("[build-failed]", 1)[1]
    assert f"builds.c:{result.facts['line']}" in report
    assert "nothing was recorded" not in result.prose


def test_failures_of_one_line_are_one_note(run):
    note = only_note(run(BUILDS, "misuse", "count=100"))
    assert note["message"] == "clBuildProgram failed 100 times with CL_INVALID_VALUE (-30)"


def test_a_build_that_works_gets_no_note(run):
    result = run(BUILDS, "build", "good=1")
    assert result.facts["status"] == 0
    assert "build-failed" not in result.stderr
