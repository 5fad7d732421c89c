"""Installing from a clone, from a release archive and as a Debian package.

Each test removes its sources and its build tree before it tries what it installed.
"""
import os
import re
import shutil

import pytest

from drivers import SOURCE
from harness import Runner, need_command
from loading import LIKE_CUDA, LINKED, clqmem, compile_c
from python_package import WITH_QUEUE, snapshot_after

BUILD_TIMEOUT_S = 900
NAMES_A_QUEUE = """#define CL_TARGET_OPENCL_VERSION 120
#include <clqmem.h>
int main(void)
{
    cl_platform_id platform;
    cl_device_id device;

    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    clqmem_name_queue(clCreateCommandQueue(context, device, 0, NULL), "installed");
    return 0;
}
"""


def tool(run, *words, **options):
    need_command(words[0])
    return run(*words, layer=False, timeout=BUILD_TIMEOUT_S, **options).stdout.strip()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files as they are now, committed or not, in a repository of their own."""
    run = Runner(tmp_path_factory.mktemp("origin"))
    tool(run, "git", "init", "--bare", "origin.git")
    git = ["git", f"--git-dir={run.folder}/origin.git", f"--work-tree={SOURCE}",
           "-c", "user.name=test", "-c", "user.email=test@clqmem.invalid"]
    tool(run, *git, "add", "--all")
    tool(run, *git, "commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message=Snapshot")
    return run.folder / "origin.git"


@pytest.fixture
def clone(run, repository):
    tool(run, "git", "clone", repository, "work/clone")
    return run.folder / "work/clone"


def install(run, source, *options):
    tool(run, "meson", "setup", "work/build", source, "--buildtype=plain", "-Dtests=disabled",
         *options)
    tool(run, "meson", "install", "-C", "work/build")
    shutil.rmtree(run.folder / "work")


def try_installation(run, prefix, libdir, bindir="bin"):
    command = prefix / bindir / "clqmem"
    layer = prefix / libdir / "libclqmem.so"
    assert run(LINKED, env={"OPENCL_LAYERS": layer}).queue["waits"] == 1
    result = clqmem(run, "run", "-o", "out.json", "sh", "-c", f"echo $OPENCL_LAYERS; {LINKED}",
                    command=command, env=LIKE_CUDA)
    assert result.stdout.startswith(f"{layer}\n") and result.queue["waits"] == 1
    page = clqmem(run, "report", "--format=html", "out.json", command=command).stdout
    assert "<script" in page and result.queue["platform"] in page
    for source in (SOURCE / "man").glob("*.[0-9]*"):
        name = source.name.removesuffix(".in")
        assert list(prefix.glob(f"share/man/man{name[-1]}/{name}*"))
    assert (prefix / "share/bash-completion/completions/clqmem").is_file()
    assert (prefix / "include/clqmem.h").is_file()
    (typed,) = prefix.glob("lib/python3*/*-packages/clqmem/py.typed")
    assert ({file.name for file in typed.parent.glob("*.py")}
            == {file.name for file in SOURCE.glob("python/clqmem/*.py")})
    assert snapshot_after(run, "clqmem.enable()", WITH_QUEUE,
                          f"assert '{layer}' in open('/proc/self/maps').read()",
                          package=typed.parents[1])["queues"]
    return command


def test_a_clone_installs_to_any_prefix_and_can_be_moved(run, clone):
    prefix = run.folder / "my prefix"
    install(run, clone, f"--prefix={prefix}", "--libdir=lib/odd", "--bindir=tools/bin")
    moved = prefix.rename(run.folder / "moved prefix")
    command = try_installation(run, moved, "lib/odd", "tools/bin")

    (moved / "lib/odd/libclqmem.so").write_text("damaged")
    assert "layer cannot be opened" in clqmem(run, "run", LINKED, command=command).prose
    (moved / "lib/odd/libclqmem.so").unlink()
    assert "install clqmem again" in clqmem(run, "run", LINKED, command=command, status=2).prose


@pytest.mark.slow
def test_a_release_archive_installs_and_pkg_config_finds_the_header(run, clone):
    tool(run, "meson", "setup", "work/dist", clone, "-Dtests=disabled")
    tool(run, "meson", "dist", "-C", "work/dist", "--no-tests", "--formats=gztar")
    (archive,) = run.folder.glob("work/dist/meson-dist/*.tar.gz")
    shutil.rmtree(clone)
    tool(run, "tar", "-xf", archive, "-C", "work")
    prefix = run.folder / "prefix"
    install(run, *run.folder.glob("work/clqmem-*"), f"--prefix={prefix}", "--libdir=lib64")
    try_installation(run, prefix, "lib64")

    env = {"PKG_CONFIG_PATH": prefix / "lib64/pkgconfig"}
    flags = tool(run, "pkg-config", "--cflags", "--libs", "clqmem", env=env).split()
    layer = tool(run, "pkg-config", "--variable=layer", "clqmem", env=env)
    user = compile_c(run, "user", NAMES_A_QUEUE, *flags)
    run(user, layer=False)
    assert run(user, env={"OPENCL_LAYERS": layer}).queue["name"] == "installed"


@pytest.mark.slow
def test_the_debian_package(run, clone):
    need_command("dh", "debhelper")
    need_command("dh_python3", "dh-python")
    tool(run, "dpkg-buildpackage", "--build=binary", "--no-sign", cwd=clone,
         env={"DEB_BUILD_OPTIONS": f"parallel={min(os.cpu_count(), 8)} noautodbgsym"})
    assert tool(run, "git", "status", "--porcelain", cwd=clone) == ""
    (package,) = run.folder.glob("work/clqmem_*.deb")
    depends = tool(run, "dpkg-deb", "--field", package, "Depends")
    version = tool(run, "dpkg-deb", "--field", package, "Version")
    tool(run, "dpkg-deb", "--extract", package, "root")
    shutil.rmtree(run.folder / "work")

    triplet = tool(run, "dpkg-architecture", "--query", "DEB_HOST_MULTIARCH")
    command = try_installation(run, run.folder / "root/usr", f"lib/{triplet}")
    assert clqmem(run, "--version", command=command).stdout == f"clqmem {version}\n"
    assert (run.folder / "root/usr/lib/python3/dist-packages/clqmem").is_dir()
    assert all(re.search(name, depends) for name in ("libdw", "libjansson", "ocl-icd"))
