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
    """Tests ask a driver's properties, and not its name. Each was seen in programs run bare."""
    name: str
    library: str
    package: str = ""
    env: dict = field(default_factory=dict)
    # It is a vendor's driver over a stand-in: see tests/standins/standin.h.
    on_standin: bool = False
    # It runs commands that were never flushed.
    eager: bool = False
    # Asking for an event's status starts the commands up to it.
    query_flushes: bool = False
    # An enqueue or a flush blocks once the device is behind, except behind a user event.
    throttles: bool = False
    # Buffers that were released pile up behind the commands that use them.
    piles_buffers: bool = True
    # Buffers are in the device's own memory.
    discrete: bool = False
    # Each transfer takes longer to enqueue, the more of them have not been waited for.
    transfers_slow_down: bool = False
    # A copy is a kernel, and a stand-in counts it as one.
    copies_by_kernel: bool = False
    # How many launches a test may hold behind a user event.
    most_blocked: int = 1_000_000

    @property
    def runs_kernels(self):
        """If not, launches complete but results are wrong."""
        return not self.on_standin

    def preloading(self, library):
        """The setting that preloads `library` as well as the driver's stand-in, if it has one."""
        return {"LD_PRELOAD": f"{library} {self.env.get('LD_PRELOAD', '')}".strip()}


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
    name = known[0] if known else "external"
    return Driver(name, library, env={**RUSTICL.env, **_cpp_runtime(library)},
                  eager=name in ("pocl", "nvidia", "intel"), throttles=name == "nvidia",
                  piles_buffers=name != "nvidia", discrete=name == "nvidia")


def _on_standin(name, library, package, standin, env=None, **properties):
    """The driver counts as missing unless its stand-in was built too."""
    standin = BUILD / "tests/standins" / standin
    return Driver(name, library if standin.exists() else "", package,
                  {"LD_PRELOAD": str(standin), **(env or {})}, on_standin=True, **properties)


def _rocm_library():
    """The one that scripts/test has unpacked, or else the system's."""
    unpacked = sorted(BUILD.glob("packages/rocm-opencl-icd/usr/lib/*/libamdocl64.so*"))
    return str(unpacked[0]) if unpacked else _registered("amdocl64.icd")


def _intel_gpu(name, pci_id, **properties):
    """Each launch behind a user event takes about 290 KB there."""
    return _on_standin(name, _registered("intel.icd"), "intel-opencl-icd",
                       "intel/libi915-standin.so", env={"STANDIN_DEVICE": pci_id},
                       query_flushes=True, throttles=True, transfers_slow_down=True,
                       copies_by_kernel=True, most_blocked=3000, **properties)


POCL = Driver("pocl", _registered("pocl.icd"), "pocl-opencl-icd", eager=True)
RUSTICL = Driver("rusticl", _registered("rusticl.icd"), "mesa-opencl-icd",
                 {"RUSTICL_ENABLE": "llvmpipe"})
OCLGRIND = Driver("oclgrind", _if_present("/usr/lib/oclgrind/liboclgrind-rt-icd.so"), "oclgrind")
ROCM = _on_standin("rocm", _rocm_library(), "rocm-opencl-icd", "amd/libhsa-runtime64.so.1",
                   eager=True, query_flushes=True, discrete=True, copies_by_kernel=True)
INTEL_INTEGRATED = _intel_gpu("intel-integrated", "0x9a49", eager=True)
INTEL_DISCRETE = _intel_gpu("intel-discrete", "0x4905", discrete=True, piles_buffers=False)
BY_NAME = {driver.name: driver for driver in (POCL, RUSTICL, OCLGRIND, ROCM, INTEL_INTEGRATED,
                                              INTEL_DISCRETE, scripted())}
ON_STANDINS = tuple(name for name, driver in BY_NAME.items() if driver.on_standin)

_EXTERNAL_LIBRARY = os.environ.get("CLQMEM_TEST_DRIVER")
EXTERNAL = _external(_EXTERNAL_LIBRARY) if _EXTERNAL_LIBRARY else None
DEFAULT = EXTERNAL or POCL


def chosen(names):
    """The drivers that a test written for `names` runs on in this session."""
    if EXTERNAL:
        needs_standin = names and all(name in ON_STANDINS for name in names)
        return [EXTERNAL] * (not needs_standin) + [BY_NAME["scripted"]] * ("scripted" in names)
    return [BY_NAME[name] for name in names]
