"""What was learned, to and from `Schema.fitted`. That message is a stored format."""

import math
import zlib

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices
from tfmeta.columns.buffers import splits_of, text_offsets
from tfmeta.errors import DataError, SchemaError
from tfmeta.proto import Fitted, Transform
from tfmeta.schema.compiler import given
from tfmeta.tensors.arrays import dtype_name, size_name
from tfmeta.transforms.inputs import InputKey, SeenTypes
from tfmeta.transforms.lexicon import MAX_DISTINCT_VALUES, MAX_STORED_BYTES, Lexicon
from tfmeta.transforms.sql_columns import DECIMAL_DIGITS, TIME_KINDS
from tfmeta.transforms.steps.base import Learned
from tfmeta.transforms.values import ValueType

VERSION = 1

_DTYPES = {dtype_name(dtype): dtype for dtype in map(np.dtype, "O ? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split())}  # noqa: SIM905
_UNITS = ("", "day", "s", "ms", "us", "ns")
_MAX_DEPTH = 64


def damaged(what: str) -> SchemaError:
    return SchemaError(f"the fitted part of the schema is damaged: {what}; run fit again, or restore the file")


def lesson_key(definition: Transform) -> bytes:
    """What decides a step's fit: the input and the steps up to it. The transform's name does not."""
    unnamed = Transform()
    unnamed.CopyFrom(definition)
    unnamed.ClearField("name")
    return unnamed.SerializeToString(deterministic=True)


class FittedReader:
    """Reads a Fitted message. A vocabulary is unpacked once, when it is first asked for."""

    def __init__(self, fitted: Fitted) -> None:
        if fitted.version > VERSION:
            raise SchemaError(
                f"the schema was fitted by a later tfmeta, in version {fitted.version} of the format, and this one "
                f"reads up to version {VERSION}; upgrade tfmeta, or run fit again"
            )
        self._fitted = fitted
        self._lexicons: dict[int, Lexicon] = {}
        self.lessons = {lesson_key(lesson.of): lesson for lesson in fitted.learned}

    def types(self) -> dict[InputKey, ValueType]:
        types: dict[InputKey, ValueType] = {}
        for each in self._fitted.input:
            if each.dtype not in _DTYPES or each.unit not in _UNITS or not 0 <= each.depth <= _MAX_DEPTH:
                raise damaged("an input has an unknown type")
            if each.HasField("time_kind") and each.time_kind not in TIME_KINDS:
                raise damaged("an input has an unknown kind of time")
            if not 0 <= each.scale <= DECIMAL_DIGITS:
                raise damaged(f"an input has decimals of the scale {each.scale}")
            for_sql = {"time_kind": given(each, "time_kind"), "scale": given(each, "scale")}
            seen = ValueType(_DTYPES[each.dtype], each.depth, unit=each.unit or None, **for_sql)
            types[tuple(each.feature) or each.sql] = seen
        return types

    def learned(self, lesson: Fitted.Learned) -> Learned:
        if lesson.HasField("vocabulary") != any(step.HasField("vocabulary") for step in lesson.of.step[-1:]):
            raise damaged(f"transform {lesson.of.name!r} has the values of another kind of step")
        if not lesson.HasField("vocabulary"):
            if not all(map(math.isfinite, lesson.number)):
                raise damaged(f"transform {lesson.of.name!r} has a number that is not finite")
            return tuple(lesson.number)
        if (place := lesson.vocabulary) not in self._lexicons:
            if not 0 <= place < len(self._fitted.vocabulary):
                raise damaged(f"transform {lesson.of.name!r} lacks its vocabulary")
            self._lexicons[place] = _unpacked(self._fitted.vocabulary[place])
        return self._lexicons[place]


def write_fitted(fitted: Fitted, types: SeenTypes, lessons: list[tuple[Transform, Learned]]) -> None:
    """Fill an empty message. Each lesson is a transform up to one of its steps, and what that step learned."""
    lexicons = {learned for _, learned in lessons if isinstance(learned, Lexicon)}
    if (size := sum(lexicon.text_size for lexicon in lexicons)) > MAX_STORED_BYTES:
        raise DataError(
            f"the vocabularies take {size_name(size)}, and a schema holds at most {size_name(MAX_STORED_BYTES)}; "
            "limit them with top_k or min_count, or use hash steps"
        )
    fitted.version = VERSION
    for key, seen in types.items():
        place = {"sql": key} if isinstance(key, str) else {"feature": key}
        dtype = dtype_name(seen.dtype)
        fitted.input.add(
            dtype=dtype, depth=seen.depth, unit=seen.unit, time_kind=seen.time_kind, scale=seen.scale, **place
        )
    places: dict[Lexicon, int] = {}
    for definition, learned in lessons:
        if not isinstance(learned, Lexicon):
            fitted.learned.add(of=definition, number=learned)
            continue
        if learned not in places:
            places[learned] = len(places)
            _pack(learned, fitted.vocabulary.add())
        fitted.learned.add(of=definition, vocabulary=places[learned])


def _pack(lexicon: Lexicon, message: Fitted.Vocabulary) -> None:
    assert lexicon.counts is not None
    offsets = text_offsets(lexicon.words)
    message.size, message.total = len(lexicon), lexicon.total
    if offsets[-1] > offsets[0]:
        message.text = lexicon.words.buffers()[2][int(offsets[0]) : int(offsets[-1])].to_pybytes()
    message.lengths = zlib.compress(np.diff(offsets).astype("<i8", copy=False).data, 1)
    message.counts = zlib.compress(lexicon.counts.astype("<i8", copy=False).data, 1)


def _unpacked(message: Fitted.Vocabulary) -> Lexicon:
    if not 0 <= message.size <= MAX_DISTINCT_VALUES:
        raise damaged(f"a vocabulary claims {message.size:,} values")
    text, lengths = message.text, _integers(message.lengths, message.size)
    offsets = splits_of(lengths)
    if lengths.min(initial=0) < 0 or lengths.max(initial=0) > len(text) or offsets[-1] != len(text):
        raise damaged("the lengths of a vocabulary's values do not add up to its text")
    words = pa.Array.from_buffers(pa.large_binary(), message.size, [None, pa.py_buffer(offsets), pa.py_buffer(text)])
    return Lexicon(words, _integers(message.counts, message.size), message.total)


def _integers(compressed: bytes, count: int) -> Indices:
    decompressor = zlib.decompressobj()
    try:
        content = decompressor.decompress(compressed, 8 * count + 1)
    except zlib.error:
        content = b""
    if len(content) != 8 * count or not decompressor.eof:
        raise damaged("a vocabulary does not have as many values as it claims")
    return np.frombuffer(content, "<i8").astype(np.int64, copy=False)
