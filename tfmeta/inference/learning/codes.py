"""The pattern of a feature of codes, which also fixes their length where that never varied."""

from collections.abc import Iterator

from tfmeta.inference.learning.categories import pooled_counts
from tfmeta.inference.learning.clauses import Clause, Subject, literal, rule, share_span
from tfmeta.proto import Feature

_ENOUGH_CODES = 200  # A pattern that fewer distinct values share may have exceptions that have not come yet.


def learn_codes(subject: Subject) -> Iterator[Clause]:
    pattern = subject.history.candidates.patterns.get(subject.path)
    if pattern is None or subject.stored.invalid_utf8_count:
        return
    past = subject.past
    misfits = past.among_values(past.misfits)
    has_misfits = any(share.count for share in misfits.values())
    if not has_misfits and (past.counts is None or len(pooled_counts(past.counts)) >= _ENOUGH_CODES):
        yield Clause(Feature(string_constraints={"pattern": pattern}), "every value of this form")
    elif subject.sql and past.counts is not None and len(pooled_counts(past.counts)) < 20:
        return  # One new value could be much of a partition.
    elif subject.sql and (least := subject.margins.least_passing(misfits, 0.005)) >= 0.8:
        evidence = f"{share_span(misfits, of_the_rest=True)} of the values of this form"
        yield rule(f"{subject.path[0]}_form", f"regexp_full_match({subject.sql}, {literal(pattern)})", least, evidence)
