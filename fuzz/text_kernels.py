"""The text kernels by themselves, against their fallbacks. `fuzz.text` runs these beside its whole files."""

import json
import re
import struct
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any
from unittest.mock import patch

import pyarrow as pa

from fuzz.mutation import mutate
from tests.text import reference
from tfmeta._native import text as kernels
from tfmeta.io.formats.text import csv_syntax, json_layouts, json_tokens, numbers
from tfmeta.io.formats.text.csv_syntax import CsvSyntax
from tfmeta.io.formats.text.numbers import Notation

KERNEL_ROUNDS = 40
NUMBER_PARTS = [
    *"0019-+.,eE '\u00a0\u2212",
    "000",
    "234",
    "nan",
    "inf",
    "0x",
    str(2**63),
    str(2**63 - 1),
    str(2**53 + 1),
]
CSV_TOKENS = [part.encode() for part in [*',;\t"\\ \r\n[]{}\ufeffé\x1a', '""', "\r\n", '","', '"\n', ",,,\n", "true"]]
JSON_TOKENS = [
    *(part.encode() for part in [*'{}[],:"\\ \r\n\t0-.eé', "null", "true", "NaN", "-Infinity", "1e999", "}\n{", "}{"]),
    *(b'"a":', b"\\u00e9", b"\\ud83d", b"\\ude00", b'\\"', b"\\\\", b"[" * 62, b"\xff"),
]


def _number(random: Random) -> str:
    if (choice := random.random()) < 0.4:
        return "".join(random.choices(NUMBER_PARTS, k=random.randint(1, 6)))
    if choice < 0.5:
        return repr(struct.unpack("d", random.randbytes(8))[0])
    whole = random.randrange(-(10 ** random.randrange(21)), 10 ** random.randrange(21))
    fraction = "".join(random.choices(random.choice(["0", "0123456789"]), k=random.randrange(18)))
    return format(whole, random.choice(["", "", ","])) + random.choice(["", ".", ".", ","]) + fraction


def csv_cell(value: Any, random: Random, delimiter: str) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    text = _number(random) if random.random() < 0.05 else text
    return '"' + text.replace('"', '""') + '"' if set(text) & set(delimiter + '"\n') or random.random() < 0.1 else text


def kernel_agrees(split: Callable[[bytes], Any], text: bytes, random: Random, tokens: list[bytes]) -> None:
    """Far quicker than reading a file, so it tries many more inputs."""
    for _ in range(KERNEL_ROUNDS):
        _agrees_with_fallback(split, mutate(text[:600], random, tokens), random)


def _agrees_with_fallback(split: Callable[[bytes], Any], text: bytes, random: Random) -> None:
    with patch.object(kernels, "PORTABLE", random.random() < 0.3):
        found = split(text)
    with patch.object(kernels, "AVAILABLE", False):
        assert split(text) == found, text


def csv_parts(syntax: CsvSyntax, text: bytes) -> Any:
    spans, counts = csv_syntax.find_records(text, syntax)
    split = csv_syntax.split_cells(text, syntax, dict.fromkeys(range(syntax.width), 0))
    cells = split and (split[0], [column.view(pa.binary()).to_pylist() for column, _ in split[1]])
    whole = text[: csv_syntax.whole_records_end(text, syntax)].rstrip()  # Blank lines may fall on either side.
    return spans.starts.tolist(), spans.ends.tolist(), counts.tolist(), cells, whole


def _typed_parts(syntax: CsvSyntax, forms: dict[int, int], notation: numbers.Notation, text: bytes) -> Any:
    """The numbers in each column, whether they are parsed while the text is split or from its strings."""
    mark = notation.marks[0]
    if not text.isascii() or not (
        split := csv_syntax.split_cells(text, syntax, forms, mark, mark in notation.doubtful)
    ):
        return None
    columns = []
    for form, (column, brackets) in zip(forms.values(), split[1], strict=True):
        column.validate(full=True)
        cells = column.to_pylist()
        if column.type == pa.string():
            assert brackets or not any(cell.startswith(("[", "{")) for cell in cells if cell)
            if form:
                values, parsed = (numbers.integers, numbers.floats)[form - 1](column, notation)
                cells = [
                    value if known else cell for cell, value, known in zip(cells, values.tolist(), parsed, strict=True)
                ]
        columns.append(repr(cells))
    return columns


def json_parts(text: bytes) -> Any:
    spans = json_layouts.Lines().records(text)
    keys, broken = json_tokens.members(spans, spans.hold_utf8())
    parts: list[Any] = [broken.tolist()]
    for key, tokens in keys.items():
        splits, items, broken = json_tokens.items(tokens)
        parts += [key, tokens.kinds.tolist(), tokens.texts, splits.tolist(), items.kinds.tolist(), items.texts]
    return parts


def _plain_number(random: Random, whole: bool, mark: str) -> str:
    digits = "".join(random.choices("0123456789", k=random.choice([random.randrange(9), random.randrange(20)])))
    point = random.randint(0, len(digits))
    fraction = digits if whole or random.random() < 0.2 else digits[:point] + mark + digits[point:]
    return random.choice(["", "-"]) + fraction if digits else ""


def fuzz_tables(random: Random) -> tuple[bytes, Callable[[], None]]:
    """Long and wide enough for lines to be scanned 64 bytes at a time, and mostly of plain numbers."""
    notation = random.choice([numbers.POINT, Notation("."), Notation(","), Notation(".,", ".,")])
    forms = {place: random.randrange(3) for place in range(random.choice([1, 2, 5, 14]))}
    styles = random.choice([["{}"], ['"{}"'], ["{}", '"{}"'], [*30 * ["{}", '"{}"'], " {}", '"{}" ', ' "{}"']])
    quote = random.choice([b'"', b'"', b'"', b""])
    syntax = CsvSyntax(b";", quote, quote, random.choice([b" \t", b""]), len(forms))

    def cell(form: int) -> str:
        if form:
            return random.choice(styles).format(_plain_number(random, form == 1, notation.marks[0]))
        text = "".join(random.choices('abcdefgh [;"\n', k=random.choice([0, 1, 3, 3, 9, 70])))
        return csv_cell(text, random, ";") if quote else re.sub("[;\n]", "", text)

    lines = [";".join(map(cell, forms.values())) for _ in range(random.choice([3, 20, 70, 140]))]
    content = random.choice(["\n", "\r\n", "\r"]).join([*lines, ""]).encode()

    def check() -> None:
        for split in (partial(_typed_parts, syntax, forms, notation), partial(csv_parts, syntax)):
            for variant in (content, *(mutate(content, random, CSV_TOKENS) for _ in range(3))):
                _agrees_with_fallback(split, variant, random)

    return content, check


def fuzz_like_records(random: Random) -> tuple[bytes, Callable[[], None]]:
    """JSON Lines whose records are spelled alike, so that each is compared with the one before."""
    keys = random.sample(["a", "b", "", "\\u0061b", "a key of more than sixteen bytes"], random.randrange(5))
    comma, colon = random.choice([(",", ":"), (", ", ": ")])

    def value() -> str:
        if (choice := random.random()) < 0.4:
            return f"{random.uniform(-1, 1) * 10 ** random.choice([0, 3, 30]):.{random.choice([0, 1, 5, 28])}f}"
        if choice < 0.8:
            return json.dumps("".join(random.choices('abcdefghijk é"', k=random.choice([0, 3, 15, 31, 32, 33]))))
        odd = ["null", "true", "-Infinity", "1e5", "1.5E-3", "[1, 2]", '{"a": 1}', "01", "-", "1.", ".5", "-.5", '"\t"']
        return random.choice(odd)

    lines = ["{" + comma.join(f'"{key}"{colon}{value()}' for key in keys) + "}\n" for _ in range(30)]
    content = "".join(lines).encode()

    def check() -> None:
        for variant in (content, *(mutate(content, random, JSON_TOKENS) for _ in range(3))):
            _agrees_with_fallback(json_parts, variant, random)

    return content, check


def fuzz_numbers(random: Random) -> tuple[list[str], Callable[[], None]]:
    texts = [_number(random) for _ in range(random.choice([1, 2, 40]))]

    def check() -> None:
        mark = random.choice(".,")
        for parse, plain in ((numbers.integers, reference.integer_of), (numbers.floats, reference.float_of)):
            expected = [repr(plain(text, mark)) for text in texts]
            for native in (kernels.AVAILABLE, False):
                with patch.object(kernels, "AVAILABLE", native):
                    values, parsed = parse(pa.array(["1", *texts]).slice(1), Notation(mark))
                found = [repr(value if known else None) for value, known in zip(values.tolist(), parsed, strict=True)]
                assert found == expected, [
                    case for case in zip(texts, found, expected, strict=True) if case[1] != case[2]
                ]

    return texts, check
