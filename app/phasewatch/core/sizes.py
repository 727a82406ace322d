"""Sizes as an operator types them in a setting."""

import re

_POWERS = {"k": 10, "m": 20, "g": 30, "t": 40}


def parse_size(text: str) -> int:
    """In bytes. G, GB and GiB all mean 2**30."""
    pattern = r"(\d{1,15}(?:\.\d+)?) *([kmgt])(?:i?b)?"
    match = re.fullmatch(pattern, text.strip().lower(), re.ASCII)
    if match is None or (size := int(float(match[1]) * (1 << _POWERS[match[2]]))) == 0:
        raise ValueError("Give a size with its unit, such as 500M or 8G.")
    return size


def size_text(size_bytes: int) -> str:
    power, unit = (30, "GiB") if size_bytes >= 1 << 30 else (20, "MiB")
    return f"{round(size_bytes / (1 << power), 1):,g} {unit}"
