"""How often a feature may be missing."""

from collections.abc import Iterator

from tfmeta.inference.learning.clauses import Clause, Subject, share_span
from tfmeta.inference.learning.history import History
from tfmeta.proto import Feature

ENOUGH_FOR_ALWAYS = 2000  # What held for fewer values than this may be a rare case that has not come yet.
_LEAST_ROOM = 0.02


def has_stray_nulls(history: History) -> bool:
    """Whether some feature was missing just once or twice. Then others will be, that have not been yet."""
    return any(0 < sum(share.count for share in history.missing(path).values()) <= 2 for path in list(history.features))


def learn_presence(subject: Subject, expects_strays: bool) -> Iterator[Clause]:
    missing = subject.history.missing(subject.path)
    if not missing:
        return
    if any(share.count for share in missing.values()):
        least = subject.margins.least_passing(missing, _LEAST_ROOM)
        if least and all(share.count < share.total for share in missing.values()):
            yield Clause(Feature(presence={"min_fraction": least}), f"{share_span(missing)} missing")
        return
    total = sum(share.total for share in missing.values())
    is_sure = subject.path == (subject.history.by,) or (total >= ENOUGH_FOR_ALWAYS and not expects_strays)
    if least := 1 if is_sure else subject.margins.least_passing(missing):
        yield Clause(Feature(presence={"min_fraction": least}), "never missing")
