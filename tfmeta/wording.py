"""Small pieces of the English in messages."""

from collections.abc import Iterable, Sequence

# What people call the other side of each kind of comparison, and each type of measurement.
CONTROL_NAMES = {"drift": "previous", "skew": "serving"}
DISTANCE_NAMES = {
    "L_INFTY": "L-infinity distance",
    "JENSEN_SHANNON_DIVERGENCE": "Jensen-Shannon divergence",
    "NORMALIZED_ABSOLUTE_DIFFERENCE": "normalized absolute difference",
    "KOLMOGOROV_SMIRNOV": "Kolmogorov-Smirnov distance",
    "POPULATION_STABILITY": "population stability index",
    "MISSING_SHARE": "change in the share missing",
    "MEAN_CHANGE": "relative change in the mean",
}


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """For example "1 row" or "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], limit: int = 5, conjunction: str = "and") -> str:
    """For example "a, b and c", or "a, b and 7 more"."""
    if len(items) > limit:
        return f"{', '.join(items[:limit])} and {len(items) - limit:,} more"
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)


def number(value: float | None) -> str:
    """A number as a schema or a file would spell it: "5" for 5.0."""
    return repr(value).removesuffix(".0")


def between(least: float | None, most: float | None) -> str:
    """For example "from 1 to 5", "of at least 1" or "of exactly 3". Nothing if there is no bound."""
    if least is None:
        return "" if most is None else f"of at most {number(most)}"
    if most is None:
        return f"of at least {number(least)}"
    return f"of exactly {number(least)}" if least == most else f"from {number(least)} to {number(most)}"


def percent(share: float) -> str:
    """A share with as many digits as keep it from reading as none or all."""
    for digits in range(2, 12):
        if 0 < round(share * 100, digits) < 100 or not 0 < share < 1:
            break
    return f"{share * 100:.{digits}f}".rstrip("0").rstrip(".") + "%"


def nearest(name: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    """The known name that `name` is most likely a misspelling of."""
    import difflib  # Only a failing run pays for the import.

    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=likeness)
    return by_folded[matches[0]] if matches else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """ "; did you mean 'x'?", or nothing where no name is near."""
    match = nearest(name, known)
    return "" if match is None else f"; did you mean {match!r}?"
