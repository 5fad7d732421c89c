"""The OpenCL drivers that tests run on.

CLQMEM_TEST_DRIVER names one more driver's ICD library, which then takes the place of all the real
ones. CLQMEM_TEST_LOADER names a loader to preload, where the default one ignores layers.
"""
import os
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CLQMEM_BUILD", SOURCE / "build")).resolve()
LOADER = os.environ.get("CLQMEM_TEST_LOADER")


@dataclass(frozen=True)
class Driver:
    name: str
    library: str
    package: str = ""
    env: dict = field(default_factory=dict)

    @property
    def eager(self):
        """Whether it runs commands that were never flushed."""
        return self.name in ("pocl", "nvidia", "intel")

    @property
    def throttles(self):
        """Whether an enqueue blocks once the device is behind, except behind a user event."""
        return self.name == "nvidia"


def scripted(**script):
    """The scripted driver; scripted(bytes=512) sets SCRIPTED_BYTES. See tests/driver/script.h."""
    env = {f"SCRIPTED_{name.upper()}": str(value) for name, value in script.items()}
    return Driver("scripted", str(BUILD / "tests/driver/libscripted.so"), env=env)


def _registered(icd):
    path = Path("/etc/OpenCL/vendors", icd)
    return path.read_text().strip() if path.exists() else ""


def _if_present(path):
    return path if Path(path).exists() else ""


def _cpp_runtime(library):
    """A driver from conda-forge does not load in a process that has the system's older libstdc++.
    Gives the setting that makes every program take the one installed with the driver."""
    for folder in list(Path(library).parents)[:2]:
        if (folder / "libstdc++.so.6").exists():
            link = BUILD / "tests" / f"runtime-{Path(library).name}" / "libstdc++.so.6"
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(folder / "libstdc++.so.6")
            return {"LD_LIBRARY_PATH": link.parent}
    return {}


def _external(library):
    known = [name for name in ("nvidia", "intel", "pocl", "rusticl", "oclgrind")
             if name in Path(library).name.lower()]
    return Driver(known[0] if known else "external", library,
                  env={**RUSTICL.env, **_cpp_runtime(library)})


POCL = Driver("pocl", _registered("pocl.icd"), "pocl-opencl-icd")
RUSTICL = Driver("rusticl", _registered("rusticl.icd"), "mesa-opencl-icd",
                 {"RUSTICL_ENABLE": "llvmpipe"})
OCLGRIND = Driver("oclgrind", _if_present("/usr/lib/oclgrind/liboclgrind-rt-icd.so"), "oclgrind")
BY_NAME = {driver.name: driver for driver in (POCL, RUSTICL, OCLGRIND, scripted())}

_EXTERNAL_LIBRARY = os.environ.get("CLQMEM_TEST_DRIVER")
EXTERNAL = _external(_EXTERNAL_LIBRARY) if _EXTERNAL_LIBRARY else None
DEFAULT = EXTERNAL or POCL


def chosen(names):
    """The drivers that a test written for `names` runs on in this session."""
    if EXTERNAL:
        return [EXTERNAL] + [BY_NAME[name] for name in names if name == "scripted"]
    return [BY_NAME[name] for name in names]
