"""The environment that shows a workload the driver that --driver names."""

import importlib
import os
import sys
from pathlib import Path

from rows import STANDINS
from runner import Unavailable

SIMULATED = ("scripted", *STANDINS)


def standin_environment(name: str, build: Path) -> dict[str, str]:
    """The tests' table of drivers knows where each is, and reads the build tree as it loads."""
    os.environ["CLQMEM_BUILD"] = str(build)
    sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
    driver = importlib.import_module("drivers").BY_NAME[name]
    if not driver.library:
        raise Unavailable(f"{name} needs {driver.package} and its stand-in; see scripts/test")
    return {**driver.env, "OCL_ICD_VENDORS": driver.library}


def driver_environment(name: str, build: Path) -> dict[str, str]:
    if not name:
        return {}
    if name == "scripted":
        return {"OCL_ICD_VENDORS": str(build / "tests/driver/libscripted.so")}
    if name in ("pocl", "rusticl"):
        return {"OCL_ICD_VENDORS": f"{name}.icd", "RUSTICL_ENABLE": "llvmpipe"}
    if name in STANDINS:
        return standin_environment(name, build)
    return {"OCL_ICD_VENDORS": os.path.abspath(name) if os.path.exists(name) else name}
