"""What the tests of the layer's behaviour ask of a run."""
import subprocess

from drivers import SOURCE
from harness import need_command

POLLED = "rusticl"  # a platform name under which the layer polls unflushed commands
EAGER = "Portable Computing Language"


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
