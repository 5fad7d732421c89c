#!/usr/bin/env python3
"""Usage: fill.py DOCS TEMPLATE

The manual's tables of settings and findings are their one description. This prints the template
with @VARIABLES@, @OPTIONS@, @FINDINGS@ and @WARNINGS@ filled in from them.
"""
import re
import sys
from pathlib import Path


def table(page: Path, heading: str) -> list[list[str]]:
    """The rows of the table whose first column has that heading."""
    text = page.read_text(encoding="utf-8").split(f"\n| {heading} |")[1].split("\n\n")[0]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()[2:]]


def roff(markdown: str) -> str:
    text = re.sub(r"\[([^]]*)]\([^)]*\)", r"\1", markdown).replace("-", r"\-")
    return re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text)


def entries(rows: list[tuple[str, str]]) -> str:
    return "\n".join(f".TP\n{roff(term)}\n\\&{roff(meaning)}." for term, meaning in rows)


def fill(docs: Path, template: str) -> str:
    settings = table(docs / "layer.md", "Variable")
    findings = table(docs / "findings.md", "Kind")
    parts = {
        "VARIABLES": entries([(name, f"{meaning}. Default: {default}")
                              for name, _, meaning, default in settings]),
        "OPTIONS": entries([(option, f"{meaning}. Default: {default}")
                            for _, option, meaning, default in settings]),
        "FINDINGS": entries([(kind, f"{severity}: {meaning}")
                             for kind, severity, meaning in findings]),
        "WARNINGS": " ".join(kind.split("`")[1] for kind, severity, _ in findings
                             if severity == "Warning"),
    }
    return re.sub(f"@({'|'.join(parts)})@", lambda found: parts[found[1]], template)


if __name__ == "__main__":
    sys.stdout.write(fill(Path(sys.argv[1]), Path(sys.argv[2]).read_text(encoding="utf-8")))
