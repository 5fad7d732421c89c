"""Other people's programs give the same results under the layer, and get no false warning."""
import importlib.util
import re
import sys
from pathlib import Path

import pytest

from drivers import BUILD
from harness import need, need_command
from safety import as_bare, commands, drivers_that_compute, every_driver

CLIENTS = Path(__file__).with_name("clients")
LONG_S = 1800
slow = pytest.mark.slow
# Compiled kernels are kept from run to run, but not in the user's home.
CACHES = {"XDG_CACHE_HOME": BUILD / "tests/cache", "XDG_DATA_HOME": BUILD / "tests/cache",
          "OPENCV_OPENCL_CACHE_ENABLE": "0"}

PIGLIT = sorted(Path("/usr/lib").glob("*/piglit/bin/cl-api-*"))
PIGLIT_QUICK = re.compile(r"enqueue|retain|event|queue|set-kernel-arg|create-buffer|extension")


def assert_healthy(result):
    assert result.warning_kinds == []
    assert "clqmem: warning" not in result.stderr
    assert commands(result) > 0


def same_lines(run, pattern, *command):
    """Runs bare and under the layer; what `pattern` finds in the output must not differ."""
    bare, layered = (run(*command, layer=layer, env=CACHES, timeout=LONG_S)
                     for layer in (False, True))
    found = re.findall(pattern, bare.stdout, re.MULTILINE)
    assert found and re.findall(pattern, layered.stdout, re.MULTILINE) == found
    return layered


def client(run, module, package, script, *arguments, **environment):
    need(importlib.util.find_spec(module), package)
    result = as_bare(run, sys.executable, CLIENTS / script, *arguments,
                     env={**CACHES, **environment})
    need(result.facts.get("opencl", 1), f"a {package} that takes this driver, even bare,")
    assert_healthy(result)
    return result


@every_driver
def test_clinfo_sees_the_same_platform(run, driver):
    assert "clqmem" not in as_bare(run, need_command("clinfo"), "--list").stderr


@pytest.mark.parametrize("part", ["--kernel-latency", pytest.param("--all-tests", marks=slow)])
def test_clpeak(run, part):
    assert_healthy(same_lines(run, r"^(.*?) *:", need_command("clpeak"), part))


@pytest.mark.parametrize("routine", ["xaxpy", *(pytest.param(name, marks=slow)
                                                for name in ("xdot", "xgemv", "xgemm"))])
def test_clblast(run, routine):
    command = need_command(f"clblast_test_{routine}", "clblast-tests")
    assert_healthy(same_lines(run, r"\d+ test\(s\) \w+", command, "-q"))


@pytest.mark.parametrize("allocator", ["plain", "pool"])
def test_pyopencl_arrays(run, allocator):
    result = client(run, "pyopencl", "python3-pyopencl", "pyopencl_arrays.py", allocator)
    assert sum(kernel["launches"] for kernel in result.record["kernels"]) >= 1200


def test_opencv_umat(run):
    result = client(run, "cv2", "python3-opencv", "opencv_umat.py", OPENCV_OPENCL_DEVICE=":ALL:0")
    assert result.facts["opencl"] == 1


@slow
def test_hashcat_benchmark(run):
    result = same_lines(run, r"^(\* Hash-Mode.*|Speed\.#\d+)", need_command("hashcat"),
                        "--benchmark", "--hash-type=0", "--force", "--backend-ignore-cuda",
                        "--opencl-device-types=1,2")
    assert_healthy(result)


@drivers_that_compute
@pytest.mark.parametrize("quick", [True, pytest.param(False, marks=slow)], ids=["quick", "all"])
def test_piglit_ends_the_same(run, driver, quick):
    """Drivers fail some of these, and crash in some. Only a difference counts."""
    def ending(test, layer):
        result = run(test, layer=layer, status=None)
        return result.returncode, re.findall(r"^PIGLIT: .*", result.stdout, re.MULTILINE)

    tests = [test for test in need(PIGLIT, "piglit")
             if not quick or PIGLIT_QUICK.search(test.name)]
    bare, layered = ({test.name: ending(test, layer) for test in tests} for layer in (False, True))
    assert layered == bare
    # That the driver ran at all. Oclgrind, which checks few arguments, passes about half.
    share = 1 / 4 if driver.name == "oclgrind" else 1 / 2
    assert sum(status == 0 for status, _ in bare.values()) > len(tests) * share
