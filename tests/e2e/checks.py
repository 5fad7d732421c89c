"""What the tests of the layer's behaviour ask of a run."""
import subprocess

import pytest

from drivers import ON_STANDINS, SOURCE
from harness import need_command, sample

POLLED = "rusticl"  # a platform name under which the layer polls unflushed commands
# mallinfo2 counts the blocks in a thread's cache as in use.
NO_CACHE = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
EAGER = "Portable Computing Language"


def with_standins(*names):
    """Marks a test to run on these drivers, by default the usual two, and on the vendors' own."""
    return pytest.mark.drivers(*(names or ("pocl", "rusticl")), *ON_STANDINS)


def kernels_take(microseconds):
    """The setting for a stand-in's kernels, whose length no argument changes."""
    return {"STANDIN_KERNEL_US": microseconds}


def run_checked(run, name, *options, **settings):
    """Runs a sample, which must find its result correct wherever kernels run."""
    runs_kernels = run.driver.runs_kernels
    result = run(sample(name), *options, *([] if runs_kernels else ["--unchecked"]), **settings)
    assert ("the result is correct" if runs_kernels else "was not checked") in result.stdout
    return result


def the_warning(result, kind):
    """The run's only warning, which must be of that kind and have been printed as it arose."""
    assert result.warning_kinds == [kind]
    live = [" ".join(part.split("\n\n")[0].split())
            for part in result.stderr.split("clqmem: warning:")[1:]]
    assert live and all(f"[{kind}]" in text for text in live)
    (warning,) = result.warnings
    assert warning["message"] and warning["fix"]
    return warning


def assert_healthy(result):
    assert result.record["complete"]
    assert result.warning_kinds == []
    assert "warning:" not in result.stderr


def functions(site):
    return [frame["function"] for frame in site["frames"]]


def source_line(frame):
    """The text of a native frame's line, found by binutils and not by clqmem."""
    command = [need_command("addr2line", "binutils"), "-e", frame["module"], hex(frame["offset"])]
    path, number = subprocess.check_output(command, text=True).split()[0].rsplit(":", 1)
    parts = path.split("/")
    top = max(index for index, part in enumerate(parts) if part in ("samples", "tests"))
    return SOURCE.joinpath(*parts[top:]).read_text().splitlines()[int(number) - 1]
