"""What the tests of `clqmem run`, `clqmem doctor` and installing have in common."""
import os

from harness import CLQMEM, program

LOADING = program("loading")
LINKED = LOADING / "links_loader"
OPENER = LOADING / "opens_loader"
LAYERLESS = LOADING / "libOpenCL.so.1"
LIKE_CUDA = {"LD_LIBRARY_PATH": f"{LOADING}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")}


def clqmem(run, *words, command=CLQMEM, **options):
    """Runs the command with none of the layer's variables set. `-o out.json` is its record."""
    result = run(command, *words, layer=False, **options)
    result.record_path = run.folder / "out.json"
    return result


def script(folder, name, text):
    path = folder / name
    path.write_text(text)
    path.chmod(0o755)
    return path


def compile_c(run, name, source, *flags):
    (run.folder / f"{name}.c").write_text(source)
    run("cc", f"{name}.c", "-o", name, *flags, layer=False)
    return run.folder / name
