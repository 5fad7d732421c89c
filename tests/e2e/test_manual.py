"""The man pages and the completion keep up with the command."""
import re
from pathlib import Path

import pytest

from drivers import BUILD, SOURCE
from harness import CLQMEM, LAYER, need, need_command
from loading import clqmem

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
COMPLETE = """
source "$1"; source "$2"; shift 2
compopt() { :; }  # it works only under readline
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"
COMP_LINE=${COMP_LINE// = /=} COMP_POINT=${#COMP_LINE}
_clqmem "$1"
printf '%s\\n' "${COMPREPLY[@]}"
"""


def commands(run):
    listing = clqmem(run, "--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in listing.splitlines()]
    assert "run" in names
    return names


def flags_in(listing):
    """The options that head the entries of a --help text or of a man page."""
    heads = re.findall(r"^ {2,7}(?:(-\w), )?(--[\w-]+)", listing, re.MULTILINE)
    return {flag for head in heads for flag in head if flag}


def man(run, name):
    need_command("groff", "groff-base")
    result = run("groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rHY=0", "-rLL=200n", "-rIN=7n",
                 next(filter(Path.exists, [BUILD / "man" / name, SOURCE / "man" / name])),
                 layer=False)
    assert result.stderr == ""
    return result.stdout


def complete(run, *words):
    need(BASH_COMPLETION.exists(), "bash-completion")
    result = run("bash", "-c", COMPLETE, "bash", BASH_COMPLETION, BUILD / "data/clqmem",
                 CLQMEM, *words, layer=False)
    assert result.stderr == ""
    return set(result.stdout.split())


def test_each_flag_is_in_its_man_page_and_is_completed(run):
    for words in [[]] + [[name] for name in commands(run)]:
        flags = flags_in(clqmem(run, *words, "--help").stdout)
        assert "--help" in flags
        assert flags_in(man(run, "-".join(["clqmem", *words]) + ".1")) == flags
        assert complete(run, *words, "-") == flags


def test_each_command_is_listed(run):
    page = man(run, "clqmem.1")
    assert complete(run, "") == set(commands(run))
    assert all(f"clqmem-{name}(1)" in page for name in commands(run))


def test_the_layers_page_has_each_variable(run):
    read = set(re.findall(r"CLQMEM_[A-Z_]+", run("strings", "--data", LAYER, layer=False).stdout))
    assert "CLQMEM_OUTPUT" in read
    assert read <= set(re.findall(r"CLQMEM_\w+", man(run, "libclqmem.7")))


@pytest.mark.parametrize("words, expected", [
    (["report", "--format", "t"], {"text", "trace"}),
    (["report", "--format", "p"], {"pprof", "prometheus"}),
    (["report", "--at", ""], {"peak", "end"}),
    (["report", "--place", ""], {"host", "device"}),
    (["report", "--every", "my"], set()),
    (["run", "--device-memory", "2G", "printen"], {"printenv"}),
    (["report", "-f", "h"], {"html"}),
    (["report", "--format", "=", "j"], {"json"}),
    (["check", "--allow", "unfl"], {"unflushed-batch", "unflushed-poll"}),
    (["check", "--max-held", "my"], set()),
    (["report", "--debug-dir", "my"], {"my-folder"}),
    (["diff", "my"], {"my.json", "my-folder"}),
    (["run", "-o", "my"], {"my.json", "my.txt", "my-folder"}),
    (["run", "--timing", "--li"], {"--limit"}),
    (["run", "--limit", "64M", "printen"], {"printenv"}),
    (["run", "--limit", "=", "64M", "--", "printen"], {"printenv"}),
    (["run", "--", "ls", "--almost"], {"--almost-all"}),
    (["doctor", "printen"], {"printenv"}),
])
def test_values_and_operands_are_completed(run, words, expected):
    (run.folder / "my-folder").mkdir()
    (run.folder / "my.json").touch()
    (run.folder / "my.txt").touch()
    assert complete(run, *words) == expected


def test_the_manual_lists_the_kinds_of_finding_in_their_order_of_precedence():
    rules = (SOURCE / "src/findings/findings.c").read_text()
    rules = rules.replace("KIND_DIED", '"died-after-launch"')
    listed = re.findall(r"^\| \[`([\w-]+)`]", (SOURCE / "docs/findings.md").read_text(), re.M)
    assert listed == re.findall(r'^\t\{ (?:\.kind = )?"([\w-]+)"', rules, re.M)
