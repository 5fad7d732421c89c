"""A wheel's `clqmem`, which becomes the command that lies beside this file."""
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    """Python ignores two signals, and may set LC_CTYPE. The program must not inherit that."""
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    first_environment = Path("/proc/self/environ").read_bytes()
    settings = [each.partition(b"=") for each in first_environment.split(b"\0")]
    os.execve(Path(__file__).with_name("clqmem"), ["clqmem", *sys.argv[1:]],
              {name: value for name, _, value in settings if name})
