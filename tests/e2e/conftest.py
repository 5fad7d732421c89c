"""A test that takes `driver` runs once on each of its drivers, and `run` then uses that one."""
import pytest

import drivers

pytest.register_assert_rewrite("harness")


def pytest_report_header():
    return f"build tree: {drivers.BUILD}; default driver: {drivers.DEFAULT.library}"


def pytest_generate_tests(metafunc):
    if "driver" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("drivers")
        chosen = drivers.chosen(marker.args if marker else ("pocl", "rusticl"))
        metafunc.parametrize("driver", chosen, ids=[driver.name for driver in chosen])


@pytest.fixture
def run(request, tmp_path):
    from harness import Runner

    has_driver = "driver" in request.fixturenames
    runner = Runner(tmp_path, request.getfixturevalue("driver") if has_driver else drivers.DEFAULT)
    yield runner
    runner.close()
