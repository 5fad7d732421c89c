"""A test that takes `driver` runs once on each of its drivers, and `run` then uses that one."""
import pytest

import drivers

pytest.register_assert_rewrite("harness", "lives", "owned")
from harness import LACKING, NEEDS_NVIDIA, Runner  # noqa: E402

# These depend most on the versions of the drivers, the compiler, glibc and Python.
DISTRIBUTION_FILES = {"test_accuracy.py", "test_depth.py", "test_safety_harm.py",
                      "test_safety_loading.py", "test_stacks.py"}


def pytest_addoption(parser):
    parser.addoption("--distribution", action="store_true",
                     help="run only what a second distribution adds: all on ROCm, and the tests "
                          "that depend most on versions")
    parser.addoption("--strict-skips", action="store_true",
                     help="fail on a skip, unless for want of an NVIDIA GPU or of a package that "
                          "this distribution lacks")


def pytest_report_header():
    return f"build tree: {drivers.BUILD}; default driver: {drivers.DEFAULT.library}"


def pytest_generate_tests(metafunc):
    if "driver" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("drivers")
        chosen = drivers.chosen(marker.args if marker else ("pocl", "rusticl"))
        cases = [pytest.param(driver, id=driver.name) for driver in chosen]
        reason = "needs a stand-in" if drivers.EXTERNAL else NEEDS_NVIDIA
        absent = pytest.param(None, id="absent", marks=pytest.mark.skip(reason=reason))
        metafunc.parametrize("driver", cases or [absent])


def differs_by_distribution(item):
    driver = item.callspec.params.get("driver") if hasattr(item, "callspec") else None
    return driver is drivers.ROCM or item.path.name in DISTRIBUTION_FILES


def pytest_collection_modifyitems(config, items):
    if config.getoption("distribution"):
        config.hook.pytest_deselected(
            items=[item for item in items if not differs_by_distribution(item)])
        items[:] = filter(differs_by_distribution, items)


def refuse_skip(config, report):
    if config.getoption("strict_skips") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not reason.startswith((LACKING, NEEDS_NVIDIA)):
            report.outcome = "failed"
            report.longrepr = f"--strict-skips refuses this skip: {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    refuse_skip(item.config, (yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    refuse_skip(collector.config, (yield).get_result())


@pytest.fixture
def run(request, tmp_path):
    has_driver = "driver" in request.fixturenames
    runner = Runner(tmp_path, request.getfixturevalue("driver") if has_driver else drivers.DEFAULT)
    yield runner
    runner.close()
