"""Numbers and intervals as reports print them."""

import math


def figure(number: float, sign: str = "") -> str:
    """At least three significant digits, and no exponent unless it is tiny or vast."""
    if not math.isfinite(number):
        return "unknown" if math.isnan(number) else f"{number:+}"
    if number == 0 or not 1e-5 <= abs(number) < 1e15:
        return f"{number:{sign}.3g}"
    return f"{number:{sign},.{max(0, 2 - math.floor(math.log10(abs(number))))}f}"


def span(interval: tuple[float, float], sign: str = "") -> str:
    return f"{figure(interval[0], sign)} to {figure(interval[1], sign)}"
