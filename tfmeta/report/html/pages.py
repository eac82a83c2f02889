"""Fills the templates. Every string passes through one escaping step, so users' text stays text."""

import base64
import functools
import hashlib
import html
from collections.abc import Mapping
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from tfmeta.proto import DatasetFeatureStatisticsList
from tfmeta.report import display, outline, partitions, rules
from tfmeta.report.contents import ReportContents
from tfmeta.report.history import history_scale, unit_text
from tfmeta.report.html.cards import Card, feature_card
from tfmeta.report.html.trends import run_axis, trend
from tfmeta.report.subject import subject_of
from tfmeta.statistics.custom import ALL_EXAMPLES
from tfmeta.statistics.history import History
from tfmeta.statistics.stored import StoredDataset, judged, read_dataset
from tfmeta.wording import CONTROL_NAMES, counted, percent

# Slices multiply the features; past this many charts a browser takes many seconds to open the page.
MAX_SLICE_CARDS = 5000


def report_page(report: ReportContents) -> str:
    anomalies = outline.by_feature(report.anomalies)
    cards = {card.path: card for card in sorted(_report_cards(report), key=lambda card: card.path not in anomalies)}
    word, summary = outline.verdict(report)
    return _render(
        "report.html",
        report=report,
        subject=report.subject | ({} if report.snapshot is None else {"snapshot": report.snapshot}),
        word=word,
        summary=summary,
        anomalies=anomalies,
        rule_texts=rules.rule_texts(report.schema),
        drift=outline.by_feature(report.drift),
        cards=cards,
        uncharted=[path for path in report.features if path not in cards],
    )


def _report_cards(report: ReportContents) -> list[Card]:
    if report.statistics is None:
        return []
    anomalies, drift = outline.by_feature(report.anomalies), outline.by_feature(report.drift)
    baselines = {kind: judged(statistics) for kind, statistics in report.baselines.items()}
    cards = []
    for path, feature in judged(report.statistics).features.items():
        kinds = [measurement.kind for measurement in drift.get(path, ()) if measurement.kind in baselines]
        overlays = {CONTROL_NAMES[kind]: baselines[kind] for kind in kinds}
        cards.append(feature_card(feature, overlays, anomalies.get(path, ())))
    return cards


def statistics_page(statistics: DatasetFeatureStatisticsList, subject: Mapping[str, str] | None = None) -> str:
    """A card for each feature. Each slice has its own cards, with the whole data set overlaid."""
    datasets = [read_dataset(dataset) for dataset in statistics.datasets]
    whole = next((data for data in datasets if len(datasets) == 1 or data.proto.name == ALL_EXAMPLES), None)
    slices = [data for data in datasets if data is not whole]
    room, charted = MAX_SLICE_CARDS, {}
    for index, data in sorted(enumerate(slices), key=lambda numbered: -numbered[1].rows):
        if (room := room - len(data.features)) >= 0:
            charted[index] = _dataset_cards(data, {} if whole is None else {"all rows": whole})
    return _render(
        "statistics.html",
        subject=subject or {},
        whole=whole,
        cards=[] if whole is None else _dataset_cards(whole, {}),
        slices=[(data, charted.get(index)) for index, data in enumerate(slices)],
        largest=max((data.rows for data in slices), default=0),
    )


def _dataset_cards(data: StoredDataset, baselines: dict[str, StoredDataset]) -> list[Card]:
    return [feature_card(feature, baselines) for feature in data.features.values()]


def history_page(history: History) -> str:
    """A chart of the rows, and one of each figure of each feature."""
    files = [run.file for run in history.runs]
    axis = run_axis(files)
    features = [
        (
            name,
            unit_text(history, name),
            [trend(*series, axis, history_scale(history, name)) for series in history.series(name).items()],
        )
        for name in history.names
    ]
    rows = trend("rows", [run.rows for run in history.runs], axis)
    subject = subject_of(statistics=files)
    return _render("history.html", subject=subject, runs=history.runs, axis=axis, rows=rows, features=features)


def notebook_frame(report: ReportContents) -> str:
    """The page in a frame of its own, which neither takes the notebook's styles nor can reach into the notebook."""
    findings = len(report.anomalies) + len(report.drift) + len(report.unchecked)
    height = 720 if report.statistics is not None else min(400 + 240 * findings, 720)
    return (
        f'<iframe title="tfmeta report" sandbox="allow-scripts" srcdoc="{html.escape(report_page(report))}" '
        f'style="width: 100%; height: {height}px; border: 0; border-radius: 8px; resize: vertical"></iframe>'
    )


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        by_subject=rules.by_subject,
        counted=counted,
        feature_name=display.feature_name,
        first_text=rules.first_text,
        measurement_sentence=outline.measurement_sentence,
        measurement_text=outline.measurement_text,
        measurements_behind=outline.measurements_behind,
        moves=outline.moves,
        number=display.number_text,
        outcome=partitions.outcome,
        partition_name=partitions.partition_name,
        percent=percent,
        place_text=outline.place_text,
        rows_not_shown=outline.rows_not_shown,
        rule_of=rules.rule_of,
        sentence=display.sentence_text,
        telling=partitions.telling,
        tone=partitions.tone,
        type_text=outline.type_text,
        value=display.value_text,
        values_text=rules.values_text,
        with_repeats=partitions.with_repeats,
    )
    script = _source("page.js")
    environment.globals.update(
        style=Markup(_source("page.css")),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        control_names=CONTROL_NAMES,
    )
    return environment


def _source(name: str) -> str:
    return resources.files(__package__).joinpath("templates", name).read_text(encoding="utf-8")


def _shown(value: object) -> object:
    return display.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
