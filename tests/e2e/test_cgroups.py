"""The memory that is left, by trees of files like those of the kernel."""
import pytest

from drivers import BUILD
from harness import MIB

V1, V2 = "sys/fs/cgroup/memory", "sys/fs/cgroup"
IN_V1 = {"proc/self/cgroup": "5:cpu,cpuacct:/other\n4:memory:/job/step\n0::/"}
IN_V2 = {"proc/self/cgroup": "0::/job/step"}
V1_UNLIMITED = 2**63 - 4096


def v1(group, limit, usage):
    return {f"{V1}/{group}/memory.limit_in_bytes": limit,
            f"{V1}/{group}/memory.usage_in_bytes": usage}


def v2(group, most, high, usage):
    return {f"{V2}/{group}/memory.max": most, f"{V2}/{group}/memory.high": high,
            f"{V2}/{group}/memory.current": usage}


CASES = {
    "no-limit": (IN_V2 | v2("job/step", "max", "max", MIB), 1000),
    "max": (IN_V2 | v2("job/step", 100 * MIB, "max", 30 * MIB), 70),
    "high": (IN_V2 | v2("job/step", "max", 50 * MIB, 30 * MIB), 20),
    "high-below-max": (IN_V2 | v2("job/step", 100 * MIB, 50 * MIB, 30 * MIB), 20),
    "past-high": (IN_V2 | v2("job/step", 100 * MIB, 20 * MIB, 30 * MIB), 0),
    "ancestor": (IN_V2 | v2("job/step", 100 * MIB, "max", 30 * MIB)
                 | v2("job", "max", 90 * MIB, 80 * MIB), 10),
    "container": (IN_V2 | v2(".", 100 * MIB, "max", 30 * MIB), 70),
    "above-the-machine": (IN_V2 | v2("job", 4000 * MIB, "max", MIB), 1000),
    "file-cache": (IN_V2 | v2("job", 100 * MIB, "max", 90 * MIB) | {
        f"{V2}/job/memory.stat": f"anon 1\ninactive_file {40 * MIB}\nactive_file {5 * MIB}"}, 55),
    "v1-no-limit": (IN_V1 | v1("job/step", V1_UNLIMITED, MIB), 1000),
    "v1-ancestor": (IN_V1 | v1("job/step", V1_UNLIMITED, MIB) | v1("job", 100 * MIB, 90 * MIB) | {
        f"{V1}/job/memory.stat": f"inactive_file 1\ntotal_inactive_file {40 * MIB}"}, 50),
}


@pytest.mark.parametrize("case", CASES)
def test_the_nearest_limit_counts(run, tmp_path, case):
    files, mib = CASES[case]
    for name, text in {"proc/meminfo": "MemFree: 1 kB\nMemAvailable: 1024000 kB", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    where = "the machine" if mib == 1000 else "its cgroup"
    assert run(BUILD / "tests/heap/room", tmp_path).stdout == f"{mib * MIB} in {where}\n"
