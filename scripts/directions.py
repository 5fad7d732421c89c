#!/usr/bin/python3
"""Usage: scripts/directions.py [ROOT]

Checks that the includes of src/ and layer/ run one way: a module includes only those before it
in RANKS, and the files of one module form no circle. x.c and x.h count as one file.
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# Lowest first. A module is one file, or the files that lie directly in one folder.
RANKS = """
    src/base src/profile src/kernels src/findings src/text

    src/cli/base src/cli/record src/cli/symbols src/cli/analysis src/cli/gauge src/cli/launch
    src/cli/views src/cli/views/html src/cli/views/export src/cli/commands src/cli/commands/doctor
    src/cli/main.c

    layer/os layer/store layer/core layer/stack layer/heap layer/driver layer/object layer/queue
    layer/memory layer/kernel layer/command layer/monitor layer/hooks layer/entry.c
""".split()

INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)


def module_of(file: Path) -> str:
    return str(file if str(file) in RANKS else file.parent)


def may_use(user: str, used: str) -> bool:
    if user.startswith("layer/") and used.startswith("src/cli/"):
        return False
    return RANKS.index(used) < RANKS.index(user)


def includes(root: Path, file: Path) -> Iterator[Path]:
    """Searches as the compiler does. Public and generated headers are not found, and left out."""
    for name in INCLUDE.findall((root / file).read_text(encoding="utf-8")):
        for folder in file.parent, Path(file.parts[0]), Path("src"):
            if (root / folder / name).is_file():
                yield (root / folder / name).resolve().relative_to(root)
                break


def faults(root: Path) -> Iterator[str]:
    graphs: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted([*root.glob("src/**/*.[ch]"), *root.glob("layer/**/*.[ch]")]):
        file = path.relative_to(root)
        user = module_of(file)
        if user not in RANKS:
            yield f"{file}: {user} has no rank; move the file, or add to RANKS"
            continue
        for header in includes(root, file):
            used = module_of(header)
            if used == user:
                if header.stem != file.stem:
                    graphs[user][header.stem].append(file.stem)
            elif used in RANKS and not may_use(user, used):
                yield f"{file}: includes {header}, but {user} may not use {used}"
    for module, users in graphs.items():
        try:
            graphlib.TopologicalSorter(users).prepare()
        except graphlib.CycleError as error:
            yield f"{module}: a circle of includes: {' -> '.join(error.args[1])}"


if __name__ == "__main__":
    tree = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
    sys.exit("\n".join(faults(tree.resolve())) or 0)
