"""Runs a program on a chosen driver, bare or under the layer, and reads what it left."""
import functools
import json
import os
import re
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from drivers import BUILD, DEFAULT, EXTERNAL, LOADER, SOURCE

LAYER = BUILD / "layer/libclqmem.so"
CLQMEM = BUILD / "src/cli/clqmem"
KIB = 1024
MIB = 1024 * KIB
TIMEOUT_S = 120  # only ends a hang; no test depends on speed
# The only reasons for a skip that --strict-skips accepts.
LACKING = "this distribution lacks"
NEEDS_NVIDIA = "needs an NVIDIA GPU, named by CLQMEM_TEST_DRIVER"


def program(name):
    return BUILD / "tests/programs" / name


def sample(name):
    return BUILD / "samples" / name


@functools.cache
def lacking_packages():
    """The packages that the tests' lists call optional, and that are not to be had here."""
    command = ["bash", "-c", "source scripts/common.sh && lacking_packages harness test"]
    listed = subprocess.check_output(command, cwd=SOURCE, text=True)
    return listed.replace("|", " ").split()


def need(found, package):
    """Gives `found`. If it is false the test fails, unless the distribution lacks `package` or
    this is a visit to another driver."""
    if not found:
        if package in lacking_packages():
            pytest.skip(f"{LACKING} {package}")
        (pytest.skip if EXTERNAL else pytest.fail)(f"{package} is missing; see scripts/test")
    return found


def need_command(command, package=None):
    return need(shutil.which(command), package or command)


def wait_until(condition, what):
    """Gives the first true value of `condition()`."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


@dataclass
class Result:
    returncode: int
    stdout: str
    stderr: str
    record_path: Path

    @property
    def record(self):
        return json.loads(self.record_path.read_text(encoding="utf-8"))

    @property
    def queue(self):
        """The record's only queue."""
        (queue,) = self.record["queues"]
        return queue

    @property
    def facts(self):
        """The program's `name=number` lines."""
        return {name: int(value)
                for name, value in re.findall(r"^(\w+)=(-?\d+)$", self.stdout, re.MULTILINE)}

    @property
    def warnings(self):
        return [found for found in self.record["findings"] if found["severity"] == "warning"]

    @property
    def warning_kinds(self):
        return [warning["kind"] for warning in self.warnings]

    @property
    def prose(self):
        """Standard error with its line wrapping undone."""
        return " ".join(self.stderr.split())


class Running:
    """A started program, in a process group of its own. Its output goes to files."""

    def __init__(self, command, env, stem, **popen):
        self.record_path = Path(env.get("CLQMEM_OUTPUT", stem.with_suffix(".json")))
        self._outputs = stem.with_suffix(".out"), stem.with_suffix(".err")
        with open(self._outputs[0], "wb") as stdout, open(self._outputs[1], "wb") as stderr:
            options = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr,
                       "cwd": stem.parent, "start_new_session": True, **popen}
            self.process = subprocess.Popen([str(word) for word in command], env=env, **options)

    def so_far(self):
        stdout, stderr = (path.read_text("utf-8", "backslashreplace") for path in self._outputs)
        return Result(self.process.poll(), stdout, stderr, self.record_path)

    def wait_for(self, condition, what):
        """Waits until `condition` holds of the result so far, and gives that result."""
        def holds():
            result = self.so_far()
            if condition(result):
                return result
            assert result.returncode is None, f"ended before {what}:\n{result.stderr}"
            return None
        return wait_until(holds, what)

    def wait(self, timeout=TIMEOUT_S):
        try:
            self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            pytest.fail(f"{self.process.args} hung:\n{self.kill().stderr}")
        return self.so_far()

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        return self.wait()


class Runner:
    """The `run` fixture. Each run has a record of its own, and works in the test's folder."""

    def __init__(self, folder, driver=DEFAULT):
        self.folder = folder
        self.driver = driver
        self._started = []

    def environment(self, driver=None, layer=True, env=None):
        """Shows the program only `driver`. A value of None in `env` unsets that variable."""
        driver = driver or self.driver
        vendors = self.folder / f"vendors-{driver.name}"
        vendors.mkdir(exist_ok=True)
        (vendors / "driver.icd").write_text(need(driver.library, driver.package) + "\n")
        result = {name: value for name, value in os.environ.items()
                  if not name.startswith(("CLQMEM_", "OCL_ICD_", "OPENCL_", "SCRIPTED_"))}
        result.update(driver.env, OCL_ICD_VENDORS=f"{vendors}/",
                      POCL_CACHE_DIR=BUILD / "tests/pocl-cache")
        if layer:
            result.update(OPENCL_LAYERS=LAYER, CLQMEM_OUTPUT=self._stem().with_suffix(".json"))
        result.update(env or {})
        if LOADER:
            result["LD_PRELOAD"] = f"{result.get('LD_PRELOAD') or ''} {LOADER}".strip()
        return {name: str(value) for name, value in result.items() if value is not None}

    def start(self, *command, driver=None, layer=True, env=None, **popen):
        running = Running(command, self.environment(driver, layer, env), self._stem(), **popen)
        self._started.append(running)
        return running

    def __call__(self, *command, status=0, timeout=TIMEOUT_S, **options):
        """Runs to the end, and checks the exit status unless `status` is None."""
        result = self.start(*command, **options).wait(timeout)
        print(result.stdout[-4000:], result.stderr[-8000:])  # pytest shows it on failure
        assert status is None or result.returncode == status, result.stderr[-2000:]
        return result

    def close(self):
        for running in self._started:
            running.kill()

    def _stem(self):
        return self.folder / f"run-{len(self._started)}"
