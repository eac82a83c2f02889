"""Fuzzes the CSV, JSON and number parsers: python -m fuzz.text --seconds N [--only csv|tables|json|numbers]

Each input is read by the kernels and by their fallback, whole and in tiny pieces. All readings must agree, with each
other and with a plain reference, and no value may be a fault under the types that type inference finds.
"""

import argparse
import io
import json
import random as random_module
import re
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any
from unittest.mock import patch

import numpy as np

from fuzz.mutation import mutate
from fuzz.text_kernels import (
    CSV_TOKENS,
    JSON_TOKENS,
    csv_cell,
    csv_parts,
    fuzz_like_records,
    fuzz_numbers,
    fuzz_tables,
    json_parts,
    kernel_agrees,
)
from tests.text import reference
from tfmeta._native import text as kernels
from tfmeta.columns import Kind
from tfmeta.errors import Notice, ReadError
from tfmeta.io.extent import WHOLE
from tfmeta.io.formats.text import csv, json_layouts, jsonl, pieces, type_inference
from tfmeta.io.formats.text.csv_syntax import CsvSyntax
from tfmeta.io.options import ReadOptions
from tfmeta.io.request import Expected, ReadRequest


@dataclass
class File:
    content: bytes
    name: str = "file"
    suffix: str = ""

    def stream(self) -> io.BytesIO:
        return io.BytesIO(self.content)


@dataclass
class Reading:
    """All that a user can learn of a file, in a form that does not show where batches end."""

    rows: list[Any] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    records: list[bytes] = field(default_factory=list)
    columns: set[str] = field(default_factory=set)
    failures: dict[tuple[Any, ...], Any] = field(default_factory=dict)
    error: str | None = None


@contextmanager
def _configured(native: bool, piece_bytes: int, batch_cells: int) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(patch.object(kernels, "AVAILABLE", kernels.AVAILABLE and native))
        stack.enter_context(patch.multiple(pieces, PIECE_BYTES=piece_bytes, MAX_BATCH_CELLS=batch_cells))
        stack.enter_context(patch.object(jsonl, "_SAMPLE_RECORDS", 1))
        stack.enter_context(patch.object(json_layouts, "_WINDOW_BYTES", 50))
        yield


def _leaves(value: Any) -> list[Any]:
    """A batch may hold a value in more lists than another does, and may lack keys that are null."""
    if isinstance(value, list):
        return [leaf for item in value for leaf in _leaves(item)]
    if isinstance(value, dict):
        return [{key: _leaves(child) for key, child in value.items() if child is not None}]
    return [] if value is None else [repr(value) if isinstance(value, float) else value]


def _read(module: Any, content: bytes, request: ReadRequest) -> Reading:
    reading = Reading()
    try:
        for batch in (batch for block in module.blocks(File(content), request, WHOLE) for batch in block()):
            batch.data.validate(full=True)
            assert batch.first_row == len(reading.rows)
            rows = np.arange(batch.data.num_rows)
            reading.rows += [_leaves(row)[0] for row in batch.data.to_pylist()]
            reading.lines += batch.original.lines(rows).tolist()
            reading.records += batch.original.records(rows).to_pylist()
            reading.columns.update(batch.data.schema.names)
            for failure in batch.failures:
                for row, raw in zip(failure.rows.tolist(), failure.raw.to_pylist(), strict=True):
                    reading.failures[batch.first_row + row, failure.feature, failure.type] = raw
    except ReadError as error:
        return Reading(error=str(error))
    return reading


def _difference(one: Any, other: Any) -> Any:
    if isinstance(one, list) and isinstance(other, list):
        one, other = dict(enumerate(one)), dict(enumerate(other))
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return one, other
    key = next(key for key in [*reversed(one), *other] if one.get(key) != other.get(key))
    return key, _difference(one.get(key), other.get(key))


def _mixes_depths(reading: Reading, request: ReadRequest) -> bool:
    """Without value counts, most rows of the first block set the depth, so the cuts may show."""
    for _, path, anomaly_type in reading.failures:
        if anomaly_type == "VALUE_NESTEDNESS_MISMATCH":
            expected = Expected(None, children=request.types)
            for step in path:
                expected = expected.children.get(step, Expected(None))
            if expected.levels is None:
                return True
    return False


def _agreed(module: Any, content: bytes, request: ReadRequest, random: Random) -> Reading:
    whole = _read(module, content, request)
    has_objects = module is jsonl or any(expected.kind is Kind.STRUCT for expected in request.types.values())
    cells = [200, 1 << 20] if has_objects else [6, 200, 1 << 20]  # One record's objects must fit in a batch.
    for native, small in ((True, True), (False, False), (False, True)):
        sizes = (random.choice([1, 20, 90, 1 << 20]), random.choice(cells)) if small else (1 << 20, 1 << 20)
        with _configured(native, *sizes):
            other = _read(module, content, request)
        if small and (_mixes_depths(whole, request) or _mixes_depths(other, request)):
            continue
        # A file with two kinds of damage may be refused for either.
        assert other == whole or (other.error and whole.error), (native, sizes, _difference(vars(other), vars(whole)))
    return whole


def _fits_its_inferred_types(module: Any, content: bytes, options: ReadOptions, random: Random) -> None:
    def with_inferred_types() -> ReadRequest:
        request = ReadRequest(options)
        return type_inference.settle(
            request, type_inference.merge_all(task() for task in module.inference_tasks(File(content), request))
        )

    try:
        request = with_inferred_types()
    except ReadError:
        return
    with _configured(random.random() < 0.5, random.choice([1, 50]), 1 << 20):
        assert with_inferred_types() == request
    failures = [failure for failure in _read(module, content, request).failures if failure[1]]
    assert not failures, (failures, request.types)


def _expected(random: Random, depth: int = 0) -> Expected:
    kind = random.choice([Kind.INT, Kind.FLOAT, Kind.BYTES, Kind.BYTES, Kind.STRUCT, None])
    children = _types(random, depth + 1) if kind is Kind.STRUCT and depth < 2 else {}
    levels = random.choice([None, None, 1, 2])
    return Expected(kind, levels if levels == 2 else random.choice([None, 1]), children, levels=levels)


def _types(random: Random, depth: int = 0) -> dict[str, Expected]:
    return {name: _expected(random, depth) for name in "abc" if random.random() < 0.8}


def _value(shape: Random, random: Random, depth: int = 0) -> Any:
    """Values that are made with equal `shape` generators have one type."""
    choice, seed = shape.randrange(7 if depth < 3 else 4), shape.random()
    if choice == 4:
        return {key: _value(Random(f"{seed}{key}"), random, depth + 1) for key in "abc" if random.random() < 0.8}
    if choice > 4:
        return [_value(Random(seed), random, depth + 1) for _ in range(random.randrange(3))]
    text = "".join(random.choices('ab 1"\\\n,é😀', k=random.choice([0, 1, 3, 70])))
    return random.choice([None, *4 * [[random.randint(-5, 10**6), random.uniform(-9, 9), text, depth == 1][choice]]])


def _objects(random: Random) -> list[dict[str, Any]]:
    seed, odd = random.random(), random.choice([0, 0, 0.2])
    return [
        {key: _value(random if random.random() < odd else Random(f"{seed}{key}"), random) for key in "abc"}
        for _ in range(random.choice([1, 2, 2, 3, 3, 3, 5, 5, 8, 70]))
    ]


def _mutated(text: str, random: Random, tokens: list[bytes]) -> bytes:
    return text.encode() if random.random() < 0.25 else mutate(text.encode(), random, tokens)


def fuzz_csv(random: Random) -> tuple[bytes, Callable[[], None]]:
    delimiter, names = random.choice(",,;\t"), "abc"[: random.randint(1, 3)]
    lines = [delimiter.join(csv_cell(row[name], random, delimiter) for name in names) for row in _objects(random)]
    body = _mutated(random.choice(["\n", "\r\n"]).join([*lines, ""]), random, CSV_TOKENS)
    content = delimiter.join(names).encode() + b"\n" + body

    def check() -> None:
        escape, padding = random.choice([b'"', b'"', b"\\"]), random.choice([b" ", b""])
        syntax = CsvSyntax(delimiter.encode(), b'"', escape, padding, len(names))
        kernel_agrees(partial(csv_parts, syntax), body, random, CSV_TOKENS)
        _agreed(csv, content, ReadRequest(types=_types(random), keep_others=random.random() < 0.8), random)
        _agreed(csv, content.replace(b'""', b'\\"'), ReadRequest(ReadOptions(escape="\\")), random)
        _fits_its_inferred_types(csv, content, ReadOptions(), random)
        options = ReadOptions(
            delimiter=delimiter, quote='"', escape='"', encoding="latin-1", skip_rows=1, column_names=[*names]
        )
        reading = _agreed(csv, content, ReadRequest(options), random)
        expected = reference.csv_rows(body.decode("latin-1"), delimiter, len(names))
        assert reading.error is None, reading.error
        assert reading.lines == [line + 1 for line, _ in expected]
        assert {row for row, *_ in reading.failures} == {
            row for row, (_, cells) in enumerate(expected) if cells is None
        }
        assert reading.rows == [_leaves(dict(zip(names, cells or (), strict=False)))[0] for _, cells in expected]

    return content, check


def _same_token(found: list[str], value: Any) -> bool:
    if value is None or (isinstance(value, str) and not re.search("[\ud800-\udfff]", value)):
        return found == _leaves(value)
    return reference.json_object(f'{{"key": {found[0]}}}') == {"key": value}


def _check_lines(content: bytes, reading: Reading) -> None:
    lines = [(number, line) for number, line in enumerate(re.split(rb"\r\n?|\n", content), 1) if line.strip(b" \t")]
    assert reading.lines == [number for number, _ in lines]
    for row, (_, line) in enumerate(lines):
        members = reference.json_object(line.decode()) if line.decode(errors="ignore").encode() == line else None
        assert (members is None) == ((row, (), "UNEXPECTED_DATA_TYPE") in reading.failures), line
        assert set(reading.rows[row]) <= set(members or ())
        assert all(_same_token(reading.rows[row].get(key, []), value) for key, value in (members or {}).items())


def _check_array(content: bytes, reading: Reading) -> None:
    try:
        items = json.loads(content.decode(), parse_int=len)
    except ValueError:
        # Only a spare comma is forgiven.
        assert reading.error or reading.failures or re.search(rb"[\[,]\s*,|,\s*\]", content)
    else:
        assert reading.error or len(reading.rows) == len(items)
        assert not reading.error or "deeper" in reading.error


def fuzz_json(random: Random) -> tuple[bytes, Callable[[], None]]:
    objects, layout = _objects(random), random.choice(["lines", "lines", "lines", "array", "indented"])
    style = {"ensure_ascii": random.random() < 0.5, "separators": random.choice([(",", ":"), (", ", ": ")])}
    if layout == "array":
        content = b"[" + _mutated(
            json.dumps(objects, indent=random.choice([None, 1]), **style)[1:], random, JSON_TOKENS
        )
    else:
        text = "".join(json.dumps(row, indent=1 if layout == "indented" else None, **style) + "\n" for row in objects)
        content = b"{}\n" * (layout == "lines") + _mutated(text, random, JSON_TOKENS)

    def check() -> None:
        kernel_agrees(json_parts, "\n".join(map(json.dumps, objects)).encode(), random, JSON_TOKENS)
        options = ReadOptions(encoding="utf-8")
        typed = content.removeprefix(b"{}\n")
        _agreed(jsonl, typed, ReadRequest(options, _types(random), random.random() < 0.8), random)
        _fits_its_inferred_types(jsonl, content, options, random)
        reading = _agreed(jsonl, content, ReadRequest(options), random)
        if layout == "lines" and not reading.error:
            _check_lines(content, reading)
        elif layout == "array":
            _check_array(content, reading)

    return content, check


TARGETS = {
    "csv": fuzz_csv,
    "tables": fuzz_tables,
    "json": fuzz_json,
    "records": fuzz_like_records,
    "numbers": fuzz_numbers,
}


def run(seconds: float, seed: int, only: str | None = None) -> int:
    """The number of inputs tried. Each has a seed of its own, which a find names. The parsers share the CPU time."""
    spent, tried = dict.fromkeys([only] if only else TARGETS, 0.0), 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)
        while sum(spent.values()) < seconds:
            target, start = min(spent, key=spent.__getitem__), time.process_time()
            content, check = TARGETS[target](Random(seed + tried))
            try:
                check()
            except Exception as error:
                raise AssertionError(f"--only {target} --seed {seed + tried}: {content!r}") from error
            tried += 1
            spent[target] += time.process_time() - start
    return tried


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m fuzz.text", description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=random_module.randrange(2**48))
    parser.add_argument("--only", choices=list(TARGETS))
    arguments = parser.parse_args()
    print(f"{run(arguments.seconds, arguments.seed, arguments.only):,} inputs, no find")
