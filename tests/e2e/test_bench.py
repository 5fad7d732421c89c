"""The benchmark's statistics, and that each row can be measured. No test here judges a speed."""
import json
import math
import sys

import pytest

from drivers import BUILD, SOURCE
from harness import need

BENCH = SOURCE / "tests/bench"


@pytest.fixture
def pairs(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    return __import__("pairs")


@pytest.fixture
def bench(run):
    def start(*arguments, **options):
        return run(sys.executable, BENCH / "bench.py", "--build", BUILD, *arguments, layer=False,
                   **options)
    return start


@pytest.mark.parametrize("count, low, high", [(5, -math.inf, math.inf), (6, 1, 6), (10, 2, 9),
                                              (60, 22, 39), (100, 40, 61)])
def test_the_interval_is_that_of_the_sign_test(pairs, count, low, high):
    found = pairs.estimate(range(count, 0, -1))
    assert (found.low, found.median, found.high) == (low, (count + 1) / 2, high)


def test_a_target_inside_the_interval_is_not_met(pairs):
    found = pairs.Estimate(median=1.04, low=1.02, high=1.06)
    assert [found.against(target) for target in (1.01, 1.05, 1.06)] == [
        "MISSED", "unresolved", "met"]


def test_pairs_take_turns_to_go_first(pairs):
    clock = iter(range(6))
    assert pairs.interleave([clock.__next__] * 2, 3) == [(0, 1), (3, 2), (4, 5)]


def test_rows_and_peers_are_measured(bench, tmp_path):
    rows = ["noise", "launch", "events", "threads", "shared", "beside-7000", "malloc", "new",
            "startup", "timing-onto-0", "pending", "commands", "queues", "flat-user-event",
            "flat-references", "buffer-4k", "heap-malloc", "idle"]
    bench("--driver=scripted", "--pairs=2", "--seconds=0.005", "--shrink=1000", "--json=out.json",
          "--peer=nice=nice -n 1", *rows)
    results = json.loads((tmp_path / "out.json").read_text())
    assert {result["row"] for result in results} == set(rows)
    tools = [result["tool"] for result in results if result["row"] == "launch"]
    assert tools == ["clqmem", "floor", "nice"]
    assert all(result["own_bytes"] > 0 for result in results if result["row"] == "queues")


def test_a_python_row_is_measured(bench):
    output = bench("--driver=pocl", "--pairs=1", "--seconds=0.005", "pyopencl-4k").stdout
    assert [line.split()[1] for line in output.splitlines()[1:]] == ["clqmem", "floor"]


@pytest.mark.drivers("intel-integrated")
def test_the_layers_times_are_set_beside_the_programs(bench, driver, tmp_path):
    need(driver.library, driver.package)
    result = bench(f"--driver={driver.name}", "--pairs=1", "--json=out.json", "clock-*")
    assert f"driver: {driver.name} (simulated)" in result.stdout
    results = json.loads((tmp_path / "out.json").read_text())
    assert [result["field"] for result in results] == ["wait_ns", "wait_cpu_ns"] * 4 + [
        "enqueue_blocked_ns"]
    assert all(own_ns > 0 for result in results for own_ns, _ in result["pairs_ns"])


def test_a_profile_is_divided_among_the_layer_its_monitor_and_the_rest(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(BENCH)
    profiles = __import__("profiles")
    (tmp_path / "1").write_text("ob=(1) /x/job\nfn=(1) main\n3 10\ncob=(2) /x/libclqmem.so\n"
                                "cfn=(2) hook\ncalls=1 7\n* 25\n+1 1\nob=(2)\nfn=(2)\n7 25\n"
                                "cob=(3) /x/libc.so.6\ncfn=(3) malloc\ncalls=1 1\n8 100\n"
                                "cob=(3)\ncfn=(4) memcpy\ncalls=1 1\n9 6\n"
                                "fn=(5) clock_now_ns\n2 3\n"
                                "ob=(3)\nfn=(3)\n1 100\nfn=(4)\n1 6\n")
    (tmp_path / "2").write_text("ob=(1) /x/libclqmem.so\nfn=(1) monitor_thread\n9 4\n")
    assert profiles.read_profiles(tmp_path.glob("[12]")) == profiles.Counts(149, 38, 4, 3)


def test_the_gate_fails_a_launch_that_takes_more_instructions(bench):
    """A short run counts commands that are all still measured."""
    assert "RISEN" in bench("--gate", "--driver=scripted", "--shrink=512", status=1).stdout


def test_a_layer_that_does_not_load_gives_no_figure(bench, tmp_path):
    (tmp_path / "no-layer").mkdir()
    (tmp_path / "no-layer/tests").symlink_to(BUILD / "tests")
    result = bench("--build=no-layer", "--driver=scripted", "--seconds=0.001", "launch", status=2)
    assert "did not load" in result.stderr
    assert "launch" not in result.stdout


def test_an_unknown_row_is_named(bench):
    assert "no row is called lunch" in bench("lunch", status=2).stderr
