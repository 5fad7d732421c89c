"""The tools that read the exports, and a real job's records for them."""
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from drivers import BUILD
from harness import TIMEOUT_S, need, need_command, sample

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
AWKWARD = 'a;b "c" \\ <i>&é\n\x1b 7'
PRINTABLE = r'a;b "c" \ <i>&é\x0a\x1b 7'


def read(*command, text=None):
    """What the tool prints. It must have no complaint."""
    result = subprocess.run([str(word) for word in command], input=text, encoding="utf-8",
                            capture_output=True, timeout=TIMEOUT_S)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout


def unpacked(package, command):
    """The one that scripts/test has unpacked, or else the system's."""
    return need(shutil.which(command, path=BUILD / "packages" / package / "usr/bin")
                or shutil.which(command), package)


def flame_graph(folded):
    """The bytes under each name in flamegraph.pl's picture."""
    need(FLAMEGRAPH.exists(), "libdevel-nytprof-perl")
    svg = read("perl", FLAMEGRAPH, "--countname=bytes", "--minwidth=0", text=folded)
    sizes = {}
    for title in ElementTree.fromstring(svg.encode()).iter("{http://www.w3.org/2000/svg}title"):
        name, size = re.fullmatch(r"(.*) \(([\d,]+) bytes, [\d.]+%\)", title.text).groups()
        sizes[name] = sizes.get(name, 0) + int(size.replace(",", ""))
    return sizes


def pprof(path, *options):
    return read(need_command("go", "golang-go"), "tool", "pprof", *options, path)


def pprof_top(path, *options):
    """The bytes at and under each line."""
    listing = pprof(path, "-top", "-lines", "-unit=B", "-nodefraction=0", *options)
    rows = re.findall(r"^ *(\d+)B? +\S+% +\S+% +(\d+)B? +\S+% +(.*)$", listing, re.MULTILINE)
    return {name: (int(flat), int(under)) for flat, under, name in rows}


def parse_metrics(text):
    """Each series as its name, its labels and its value."""
    return [(name, {key: re.sub(r"\\(.)", r"\1", label)
                    for key, label in re.findall(r'(\w+)="((?:\\.|[^"\\])*)"', labels)},
             float(value))
            for name, labels, value in re.findall(r"^(\w+)(.*) (\S+)$", text, re.MULTILINE)]


def checked_metrics(text):
    assert read(unpacked("promtool", "promtool"), "check", "metrics", text=text) == ""
    series = parse_metrics(text)
    assert len({(name, *sorted(labels.items())) for name, labels, _ in series}) == len(series)
    return series


def values(series, name, /, **wanted):
    return [value for each, labels, value in series
            if each == name and wanted.items() <= labels.items()]


def mpi_job(run, ranks):
    """The records of the sample device-full, which holds 48 MiB in each rank."""
    run(need_command("mpirun", "openmpi-bin"), "--allow-run-as-root", "--oversubscribe",
        "--host", f"localhost:{ranks}", "--mca", "plm_rsh_agent", "false",  # one host needs no ssh
        "-n", ranks, sample("device-full"),
        env={"CLQMEM_OUTPUT": run.folder / "rank-%r.json", "HWLOC_COMPONENTS": "-opencl"})
    return [run.folder / f"rank-{rank}.json" for rank in range(ranks)]
