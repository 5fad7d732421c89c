"""pytest -p clqmem.pytest_plugin --clqmem, on a suite that uses real pyopencl."""
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import MIB, Runner
from loading import LAYERLESS, clqmem
from python_package import PACKAGE, python

SUITE = Path(__file__).with_name("clients") / "gated_suite.py"
PYTEST = ["-m", "pytest", "-p", "clqmem.pytest_plugin", "--strict-markers", "--junitxml=out.xml"]


def run_suite(run, *words, **options):
    """The cache is cold, so that builds take all that they can."""
    shutil.copy(SUITE, run.folder / "test_suite.py")
    options["env"] = {"POCL_CACHE_DIR": run.folder / "cache", **options.get("env", {})}
    result = python(run, *PYTEST, *words, **options)
    if (run.folder / "out.xml").exists():
        result.cases = {case.get("name").removeprefix("test_"): case
                        for case in ElementTree.parse(run.folder / "out.xml").iter("testcase")}
    return result


def outcome(case):
    words = {"failure": "failed", "error": "error", "skipped": "xfailed"}
    return next((words[part.tag] for part in case if part.tag in words), "passed")


def check_outcomes(result):
    assert len(result.cases) > 1
    assert ({name: outcome(case) for name, case in result.cases.items()}
            == {name: name.split("_")[0] for name in result.cases})


def message(result, name):
    return " ".join("".join(result.cases[name].itertext()).split())


def line(mark):
    (number,) = [number for number, text in enumerate(SUITE.read_text().splitlines(), 1)
                 if text.endswith(f"# line: {mark}")]
    return f"test_suite.py:{number}"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return run_suite(Runner(tmp_path_factory.mktemp("suite")), "--clqmem", status=1)


def test_each_test_has_the_outcome_that_its_name_gives(whole):
    check_outcomes(whole)


def test_a_test_over_its_limit_fails_with_its_owners_and_their_lines(whole):
    text = message(whole, "failed_by_a_buffer_that_is_gone_again")
    assert re.search(r"peak of 32\.\d MiB on the .* is 16\.\d MiB over its limit of 16.0 MiB", text)
    assert (f'32.0 MiB buffer "weights", {line("made")} in used_buffer, '
            f'from {line("called")} in test_failed_by') in text


def test_a_warning_fails_with_its_line_and_its_fix(whole):
    for name in "failed_on_a_warning[10000]", "error_in_a_fixture":
        text = message(whole, name)
        assert "[blocked-queue]" in text and f"{line('enqueued')} in pile_up" in text
        assert " fix " in text and "seen before" not in text
    assert ("seen before in test_suite.py::test_failed_on_a_warning[10000]"
            in message(whole, "failed_on_a_warning[30000]"))


def test_a_test_that_fails_by_itself_keeps_its_own_error(whole):
    assert "== 0" in message(whole, "failed_by_itself_too")
    assert re.search(r"Captured clqmem call -+\nthis test's peak of 24", whole.stdout)


def test_a_bad_limit_is_named(whole):
    assert "clqmem_limit('64 mega'): not a size" in message(whole, "error_in_its_limit")


def test_peaks_reach_the_summary_and_junit_and_nothing_follows(whole):
    assert re.search(r"clqmem: highest peaks =+\ntest_suite.py::test_\w+: 32\.\d MiB", whole.stdout)
    case = whole.cases["passed_with_a_buffer_counted_once"]
    assert 32 * MIB <= int(case.find(".//*[@name='clqmem_peak_bytes']").get("value")) < 33 * MIB
    assert "clqmem" not in whole.stderr


def test_with_xdist(run, driver):
    result = run_suite(run, "--clqmem", "-n2", "-k", "buffer or peak or large", status=1)
    check_outcomes(result)
    assert "test_passed_with_a_buffer_counted_once: 32." in result.stdout


def test_without_the_option_limits_do_nothing(run):
    result = run_suite(run, "-k", "gone_again or before_any")
    assert len(result.cases) == 2 and "highest peaks" not in result.stdout


def test_a_conftest_may_call_opencl_as_it_is_imported(run):
    (run.folder / "conftest.py").write_text("import pyopencl\npyopencl.get_platforms()\n")
    check_outcomes(run_suite(run, "--clqmem", "-k", "gone_again or after_a_peak", status=1))


def test_the_first_fixture_may_choose_the_driver(run):
    vendors = run.environment()["OCL_ICD_VENDORS"]
    (run.folder / "conftest.py").write_text(
        "import os, pytest\n@pytest.fixture(scope='session', autouse=True)\n"
        f"def choose():\n    os.environ['OCL_ICD_VENDORS'] = '{vendors}'\n")
    check_outcomes(run_suite(run, "--clqmem", "-k", "gone_again or after_a_peak", status=1,
                             env={"OCL_ICD_VENDORS": run.folder / "none"}))


def test_under_clqmem_run_the_report_has_a_phase_for_each_test(run):
    shutil.copy(SUITE, run.folder / "test_suite.py")
    result = clqmem(run, "run", "-o", "out.json", sys.executable, *PYTEST, "--clqmem",
                    "-k", "after_a_peak or after_a_leak", env={"PYTHONPATH": PACKAGE})
    assert {phase["name"]: phase["commands"] for phase in result.record["phases"]} == {
        "test_suite.py::test_passed_after_a_peak": 1,
        "test_suite.py::test_passed_after_a_leak": 1,
        "(fixtures)": 0,
    }
    assert "(fixtures)" in result.stderr


def test_a_loader_that_ignores_layers_stops_the_run(run):
    result = run_suite(run, "--clqmem", status=pytest.ExitCode.USAGE_ERROR,
                       env={"LD_PRELOAD": LAYERLESS})
    assert f"--clqmem: the OpenCL loader {LAYERLESS} ignores layers" in result.stderr


def test_what_was_not_measured_does_not_pass(run):
    result = run_suite(run, "--clqmem", "-k", "before_any", status=1,
                       env={"OCL_ICD_VENDORS": run.folder / "none"})
    assert "not measured: the OpenCL loader finds no platform" in result.stdout


def test_a_phase_from_native_code_does_not_hide_a_peak(run):
    (run.folder / "test_native.py").write_text(
        "from test_suite import queue, limit, used_buffer\nfrom clqmem import _layer\n"
        "@limit('1M')\ndef test_it(queue):\n    used_buffer(queue, 8 << 20)\n"
        "    _layer.connect().phase(b'native')\n")
    result = run_suite(run, "--clqmem", "test_native.py", status=1)
    assert "limit cannot be checked" in result.stdout


def test_with_the_heap_sampled_an_array_counts_and_the_record_does_not(run):
    (run.folder / "test_heap.py").write_text(
        "from test_suite import queue, limit, np\n"
        "@limit('16M')\ndef test_failed_by_an_array(queue):\n    np.ones(32 << 20, np.uint8)\n"
        "@limit('48K')\ndef test_passed_with_nothing(queue):\n    pass\n")
    result = run_suite(run, "--clqmem", "test_heap.py", status=1, env={"CLQMEM_HEAP": 1})
    check_outcomes(result)
    assert "32.0 MiB heap, test_heap.py:4" in message(result, "failed_by_an_array")
