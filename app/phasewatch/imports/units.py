"""The units that benchmarks print, as our metrics. A series then survives a change of unit."""

import re
from fractions import Fraction

from phasewatch.core.records import Number
from phasewatch.frozen import frozen

_SECONDS = {
    "ps": Fraction(1, 10**12),
    **dict.fromkeys(("ns", "nsec", "nanosecond", "nanoseconds"), Fraction(1, 10**9)),
    **dict.fromkeys(("us", "µs", "μs", "usec", "microsecond", "microseconds"), Fraction(1, 10**6)),
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), Fraction(1, 10**3)),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), Fraction(1)),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), Fraction(60)),
}
_BYTES = {
    name: Fraction(size)
    for power, (decimal, binary) in enumerate(
        [("", ""), ("kilo", "kibi"), ("mega", "mebi"), ("giga", "gibi"), ("tera", "tebi")]
    )
    for short, long, size in (
        (decimal[:1], decimal, 1000**power),
        (binary[:1] + "i" * bool(power), binary, 1024**power),
    )
    for name in (f"{short}b", f"{short}bytes", f"{long}byte", f"{long}bytes")
}
# Go prints more numbers after the first unit, as in "ns/op  320 B/op  4 allocs/op".
_FURTHER = re.compile(r"\s([0-9]{1,20}(?:\.[0-9]{1,20})?)\s+([^\s/]+/\S+)")


@frozen
class Conversion:
    metric: str
    unit: str
    factor: Fraction = Fraction(1)
    is_rate: bool = False

    def of(self, value: Number) -> Number:
        """By the digits as written, so that 1.02 MB is a whole number of bytes."""
        exact = Fraction(str(value)) * self.factor
        return int(exact) if exact.denominator == 1 and self.unit != "seconds" else float(exact)


def conversion(printed: str) -> Conversion:
    """Of the first unit. One that we do not know is a metric of its own name."""
    further = _FURTHER.search(printed)
    first = printed[: further.start()].strip() if further else printed
    what, _, per = (part.strip() for part in first.lower().replace(" per ", "/").partition("/"))
    is_each = per in ("op", "iter")
    if what in _SECONDS and (is_each or not per):
        return Conversion("wall", "seconds", _SECONDS[what])
    if what in _BYTES and (is_each or not per):
        return Conversion("allocated-bytes" if is_each else "size", "bytes", _BYTES[what])
    if what in ("allocs", "allocations") and is_each:
        return Conversion("allocations", "count")
    if per in _SECONDS:
        name = f"{'bytes' if what in _BYTES else what}/s"
        return Conversion(name, name, _BYTES.get(what, 1) / _SECONDS[per], is_rate=True)
    return Conversion(first or "value", first or "value", is_rate=what in ("hz", "qps", "rps"))


def quantities(value: Number, printed: str) -> list[tuple[Conversion, Number]]:
    """Every number of one result, in our units."""
    given = [(value, printed), *((float(n), unit) for n, unit in _FURTHER.findall(printed))]
    return [(conversion(unit), conversion(unit).of(number)) for number, unit in given]
