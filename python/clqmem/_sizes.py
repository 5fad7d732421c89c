"""Sizes, read and written as the clqmem command does."""
from __future__ import annotations

import re
from fractions import Fraction

_SIZE = re.compile(r"\s*([0-9]+(?:_[0-9]{3})*\.?[0-9]*|\.[0-9]+)\s*(?:([kmgt])i?b?|b|bytes)?\s*",
                   re.IGNORECASE)
_UNITS = ("B", "KiB", "MiB", "GiB", "TiB")


def parse(size: object) -> int:
    """Takes text, or a number of bytes. Raises ValueError with the cause."""
    match = _SIZE.fullmatch(str(size))
    if not match:
        raise ValueError("a comma in a size is ambiguous; write 1.5G or 1500M"
                         if isinstance(size, str) and "," in size
                         else "not a size such as 64M or 1.5GiB")
    number = Fraction(match[1].replace("_", ""))
    if not match[2] and number.denominator > 1:
        raise ValueError("a fraction needs a unit, as in 1.5G")
    return round(number * (1 << 10 * " kmgt".index((match[2] or " ").lower())))


def text(size_bytes: int) -> str:
    power = min(max(size_bytes.bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    number = size_bytes / 1024 ** power
    return f"{number:.{1 if power and number < 99.95 else 0}f} {_UNITS[power]}"
