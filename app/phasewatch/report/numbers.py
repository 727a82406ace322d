"""How values and changes are written."""

from phasewatch.core.records import Number

# Below this, a count in millions would hide a change of a percent.
_MILLIONS_FROM = 10_000_000
_SMALLEST_IN_MILLIONS = 50_000


def amount(value: Number, unit: str, *, beside: Number = 0, signed: bool = False) -> str:
    """`beside` is the largest value that it stands next to, so that both get one scale."""
    sign = "+" if signed and value else ""
    largest = max(abs(value), abs(beside))
    if unit == "seconds":
        return f"{value:{sign},.2f} s" if largest >= 1 else f"{value * 1000:{sign}.1f} ms"
    if unit == "bytes":
        if abs(value) >= 1 << 20 or (largest >= 1 << 20 and abs(value) >= 1 << 17):
            return f"{value / (1 << 20):{sign},.2f} MiB"
        if abs(value) >= 1 << 10:
            return f"{value / (1 << 10):{sign},.1f} KiB"
        return f"{value:{sign},.0f} B"
    if largest >= _MILLIONS_FROM and abs(value) >= _SMALLEST_IN_MILLIONS:
        return f"{value / 1e6:{sign},.1f} M"
    return f"{value:{sign},}" if isinstance(value, int) else f"{value:{sign},.6g}"


def percent(change: float | None, unit: str, decimals: int | None = None) -> str:
    if change is None:
        return "new"
    if decimals is None:
        decimals = 3 if unit == "count" else 2
    return f"{change * 100:{'+' if change else ''},.{decimals}f}%"


def share(part: Number, whole: Number) -> str:
    return f"{part / whole:.1%}" if whole else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
