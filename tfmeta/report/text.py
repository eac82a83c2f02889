"""The report for people."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from tfmeta.findings import Anomaly, Example, Measurement, Unchecked
from tfmeta.report.contents import ReportContents
from tfmeta.report.display import feature_name, printable, sentence_text, value_text
from tfmeta.report.outline import (
    anomaly_sentence,
    by_feature,
    measurement_sentence,
    measurement_text,
    measurements_behind,
    moves,
    place_text,
    rows_not_shown,
    type_text,
    verdict,
)
from tfmeta.report.partitions import partition_name, partition_table, telling, with_repeats
from tfmeta.report.rules import RuleText, by_subject, first_text, rule_of, rule_texts, values_text
from tfmeta.report.styles import Paint, Style, aligned, plain
from tfmeta.wording import counted, listed

_INDENT = " " * 12
_LINES_ON_A_SCREEN = 24
_ERRORS_IN_AN_EXCEPTION = 10
_FEATURES_NAMED = 20


@dataclass(frozen=True, slots=True)
class TextLayout:
    """Lays findings out as labelled lines. Sentences are wrapped only where there is a `width`.

    `rules` are the schema's rules and keys, by name.
    """

    paint: Paint = plain
    width: int | None = None
    rules: Mapping[str, RuleText] = field(default_factory=dict)

    def anomalies(self, anomalies: Sequence[Anomaly], drift: Sequence[Measurement]) -> list[str]:
        """The anomalies of one feature, which has the measurements `drift`, with an empty line between them."""
        lines: list[str] = []
        described: set[str | None] = set()
        for anomaly, repeats in with_repeats(anomalies):
            shown = replace(anomaly, description=None) if anomaly.description in described else anomaly
            lines += [*self._anomaly(shown, drift), *self._labelled("also in", repeats), ""]
            described.add(anomaly.description)
        return lines[:-1]

    def _anomaly(self, anomaly: Anomaly, drift: Sequence[Measurement]) -> Iterator[str]:
        severity = anomaly.severity.lower()
        style: Style = "red" if anomaly.severity == "ERROR" else "yellow"
        rule = rule_of(anomaly, self.rules)
        if anomaly.partition is not None:
            yield from self._block("partition", [self.paint(partition_name(anomaly.partition), "cyan")])
        for measurement in (measurements := measurements_behind(anomaly, drift)):
            yield from self._labelled(severity, measurement_text(measurement), style)
            cells = [(label, before, "->", now) for label, before, now, _ in moves(measurement)]
            yield from self._block("moved", aligned(cells, right=(1, 3)))
            yield from self._labelled("against", measurement.evidence)
            yield from self._labelled("note", None if measurement.note == anomaly.hint else measurement.note)
        if not measurements:
            yield from self._labelled(severity, anomaly.message, style)
            yield from self._labelled("expected", anomaly.expected if rule is None else None)
        for label, lines in () if rule is None else rule.definition.items():
            yield from self._block(label, [part for line in lines for part in self.wrapped(line, len(_INDENT))])
        yield from self._labelled("about", anomaly.description)
        yield from self._labelled("tensor", anomaly.tensor)
        yield from self._block("found", self._examples(anomaly.examples, of_rule=rule is not None))
        if more := rows_not_shown(anomaly):
            yield _INDENT + self.paint(f"and {counted(more, 'more row')}", "dim")
        yield from self._labelled("hint", anomaly.hint)
        yield from self._block("type", [self.paint(type_text(anomaly), "dim")])

    def _examples(self, examples: Sequence[Example], of_rule: bool) -> list[str]:
        """Each on one line with its file or, where that is too wide, under a line that names the file."""
        shown = [(example, _values_read(example) if of_rule else value_text(example.value)) for example in examples]
        if self.width is None or all(len(_INDENT + line) <= self.width for line in _places(shown, plain)):
            return _places(shown, self.paint)
        lines = []
        for file, group in groupby(shown, lambda pair: pair[0].file):
            lines += [] if file is None else [self.paint(printable(file), "cyan")]
            lines += _places([(replace(example, file=None), value) for example, value in group], self.paint)
        return lines

    def _labelled(self, label: str, sentence: str | None, style: Style = "dim") -> Iterator[str]:
        if sentence is not None:
            yield from self._block(label, self.wrapped(sentence_text(sentence), len(_INDENT)), style)

    def wrapped(self, sentence: str, indent: int) -> list[str]:
        if self.width is None or indent + len(sentence) <= self.width:
            return [sentence]
        import textwrap

        room = max(self.width - indent, 30)
        return textwrap.wrap(sentence, room, break_long_words=False, break_on_hyphens=False)

    def _block(self, label: str, lines: list[str], style: Style = "dim") -> Iterator[str]:
        first = f"  {self.paint(label, style)}" + " " * (len(_INDENT) - 2 - len(label))
        for index, line in enumerate(lines):
            yield (_INDENT if index else first) + line


def _places(shown: Sequence[tuple[Example, str]], paint: Paint) -> list[str]:
    return aligned([(paint(place_text(example), "cyan"), value) for example, value in shown])


def _values_read(example: Example) -> str:
    first = first_text(example)
    return values_text(example) + ("" if first is None else f"  ({first})")


def report_text(report: ReportContents, paint: Paint = plain, width: int | None = None) -> str:
    layout = TextLayout(paint, width, rule_texts(report.schema))
    drift = by_feature(report.drift)
    word, summary = verdict(report)
    lines = [f"{paint(word, 'green' if report.ok else 'red')}: {summary}"]
    if report.partition_column is not None and report.partitions:
        lines += ["", *partition_table(report.partition_column, report.partitions, paint)]
    for title, anomalies in by_subject(report.anomalies, layout.rules):
        lines += ["", paint(title, "bold"), *layout.anomalies(anomalies, drift.get(anomalies[0].feature, ()))]
    if passed := [(feature_name(m.feature), measurement_sentence(m)) for m in telling(report.drift) if m.ok]:
        title = "Comparisons that passed, each at its closest:" if report.partitions else "Comparisons that passed:"
        lines += ["", paint(title, "green"), *(f"  {line}" for line in aligned(passed))]
    if report.unchecked:
        lines += ["", paint("Not checked:", "yellow"), *_unchecked_lines(report.unchecked, layout)]
    if len(lines) > _LINES_ON_A_SCREEN:
        lines += ["", lines[0]]
    return "\n".join(lines)


def _unchecked_lines(unchecked: Sequence[Unchecked], layout: TextLayout) -> Iterator[str]:
    """One cause, such as no previous data, often leaves many features unchecked. It is said once."""
    names: dict[str, list[str]] = {}
    for skipped in unchecked:
        if (rule := rule_of(skipped, layout.rules)) is not None:
            names[f"{rule.title}: {skipped.reason}"] = []
        else:
            names.setdefault(f"{skipped.constraint}: {skipped.reason}", []).append(feature_name(skipped.feature))
    for cause, features in names.items():
        yield from (f"  {line}" for line in layout.wrapped(sentence_text(cause), 2))
        if features:
            yield from (f"    {line}" for line in layout.wrapped(listed(features, _FEATURES_NAMED), 4))


def error_summary(report: ReportContents) -> str:
    """The message of the exception that a failed report raises: one line for each of its first errors."""
    errors = [anomaly for anomaly in report.anomalies if anomaly.severity == "ERROR"]
    lines = [f"the data does not fit the schema: {verdict(report)[1]}"]
    for anomaly in errors[:_ERRORS_IN_AN_EXCEPTION]:
        lines.append(f"  {feature_name(anomaly.feature)}: {anomaly_sentence(anomaly)}")
    if (more := len(errors) - _ERRORS_IN_AN_EXCEPTION) > 0:
        lines.append(f"  and {counted(more, 'more error')}")
    return "\n".join(lines)
