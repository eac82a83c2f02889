"""Columns of tokens as the lists, structs and scalars that the schema expects."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Kind, Mask, to_mask
from tfmeta.columns.buffers import bitmap_of
from tfmeta.columns.layouts import taken
from tfmeta.columns.strings import byte_lengths
from tfmeta.errors import ReadError
from tfmeta.io.batch import ParseFailure
from tfmeta.io.formats.text import time_cells
from tfmeta.io.formats.text.depths import Depths
from tfmeta.io.formats.text.json_tokens import JsonTokens, TooWide, items, members, some_keys
from tfmeta.io.formats.text.json_values import ARRAY, NULL, OBJECT, STRING
from tfmeta.io.formats.text.lines import Spans, strings_of
from tfmeta.io.formats.text.numbers import Notation
from tfmeta.io.formats.text.scalars import advice, scalars
from tfmeta.io.limits import MAX_COLUMNS
from tfmeta.io.request import Expected
from tfmeta.paths import FeaturePath
from tfmeta.wording import counted

_NOUNS = {Kind.INT: "integer", Kind.FLOAT: "number", Kind.BYTES: "string", Kind.STRUCT: "JSON object"}
_LIST_ADVICE = 'write a list as a JSON array, such as [1, 2] or ["a", "b"]'
_DEPTH_ADVICE = "to say which depth is right, give the feature value_counts, with an entry for each level"


@dataclass(frozen=True)
class Conventions:
    """How one file spells its values. `paths` gathers the keys that its objects have had, to hold them to the limit."""

    file: str
    notation: Notation
    null_tokens: Sequence[str] | None
    paths: set[FeaturePath] = field(default_factory=set)

    def without_nulls(self, tokens: JsonTokens) -> JsonTokens:
        if not self.null_tokens:
            return tokens
        import pyarrow.compute as pc

        return tokens.without(to_mask(pc.is_in(tokens.texts, strings_of([*map(str.encode, self.null_tokens)]))))

    def members(self, spans: Spans, chosen: Mask, parent: FeaturePath) -> tuple[dict[str, JsonTokens], Mask]:
        try:
            keys, broken = members(spans, chosen)
        except TooWide:
            self._admit(parent, some_keys(spans, chosen))
            raise
        self._admit(parent, keys)
        return {key: self.without_nulls(tokens) for key, tokens in keys.items()}, broken

    def _admit(self, parent: FeaturePath, keys: Iterable[str]) -> None:
        self.paths.update([(*parent, key) for key in keys])
        if len(self.paths) > MAX_COLUMNS:
            raise too_many_columns(self.file)

    def fields(self, tokens: JsonTokens, path: FeaturePath) -> tuple[dict[str, JsonTokens], Mask]:
        """The members of the objects among the tokens, and which tokens are neither such an object nor null."""
        objects = tokens.kinds == OBJECT
        keys, broken = self.members(tokens.spans(), objects, path)
        return keys, broken | (~objects & (tokens.kinds != NULL))


def too_many_columns(file: str) -> ReadError:
    return ReadError(
        f"{file}: has more columns or keys than the limit of {MAX_COLUMNS:,}, or too many in one record; "
        "where keys are data, write them as a list of objects with a key and a value"
    )


@dataclass
class Nest:
    """Tokens with their lists opened: a level of splits and presence for each depth, then the `leaves`.

    `owners` gives the outermost token of each leaf. `broken` and `misnested` are masks over those.
    """

    leaves: JsonTokens
    owners: Indices
    broken: Mask
    misnested: Mask
    levels: list[tuple[Indices, Mask]] = field(default_factory=list)

    @classmethod
    def of(cls, tokens: JsonTokens, expected: Expected, has_lists: Callable[[int, bool | None], bool]) -> "Nest":
        nest = cls(tokens, np.arange(len(tokens)), *np.zeros((2, len(tokens)), np.bool_))
        while nest._goes_deeper(expected, has_lists):
            nest._open(exactly=bool(nest.levels) or (expected.levels or 0) > 1)
        nest.misnested[nest.owners[nest.leaves.kinds == ARRAY]] = True
        return nest

    def _goes_deeper(self, expected: Expected, has_lists: Callable[[int, bool | None], bool]) -> bool:
        """Whether to open one more level. Most rows decide, so a stray [[1]] does not turn [1, 2] into [[1], [2]]."""
        level = len(self.levels)
        if level == expected.levels:
            return False
        if level < (expected.depth or 0) or (not level and self.leaves.holds(ARRAY)):
            return True
        if expected.levels is not None:
            return False
        shown = (self.leaves.kinds != NULL) & ~self.misnested[self.owners]
        if not shown.any():
            return level > 0 and has_lists(level, None)
        # Plain values count as lists of one.
        return has_lists(max(level, 1), _are_mostly_lists(self.leaves.kinds[shown] == ARRAY, self.owners[shown]))

    def _open(self, exactly: bool) -> None:
        """A value where others have a list becomes a list of one, unless the depth has to be met `exactly`."""
        present = self.leaves.kinds != NULL
        if exactly:
            self.misnested[self.owners[present & (self.leaves.kinds != ARRAY)]] = True
        splits, self.leaves, broken = items(self.leaves)
        self.broken[self.owners[broken]] = True
        self.levels.append((splits, present))
        self.owners = np.repeat(self.owners, np.diff(splits))

    def around(self, values: pa.Array) -> pa.Array:
        for splits, present in reversed(self.levels):
            buffers = [_bitmap(present), pa.py_buffer(splits.astype(np.int32))]
            values = pa.Array.from_buffers(pa.list_(values.type), len(present), buffers, children=[values])
        return values


def _are_mostly_lists(is_list: Mask, owners: Indices) -> bool:
    """Whether most rows have a list as their first item. The first row settles a tie."""
    if is_list.all() or not is_list.any():
        return bool(is_list[0])
    votes = is_list[np.diff(owners, prepend=-1) > 0]
    return bool(2 * np.count_nonzero(votes) + votes[0] > len(votes))


def _bitmap(present: Mask) -> pa.Buffer | None:
    return None if present.all() else bitmap_of(present)


class Typing:
    """Types the columns of one batch, and gathers the `failures` of what cannot be typed."""

    def __init__(self, conventions: Conventions, depths: Depths) -> None:
        self.failures: list[ParseFailure] = []
        self._conventions, self._depths = conventions, depths

    def struct(
        self,
        fields: Mapping[str, JsonTokens | pa.Array],
        types: Mapping[str, Expected],
        path: FeaturePath,
        rows: Indices,
        valid: Mask,
    ) -> pa.StructArray:
        """`rows` gives the row of the batch in which each slot stands."""
        children = [self._column(tokens, types.get(name), (*path, name), rows) for name, tokens in fields.items()]
        struct = pa.struct([(name, child.type) for name, child in zip(fields, children, strict=True)])
        return pa.Array.from_buffers(struct, len(rows), [_bitmap(valid)], children=children)

    def _column(
        self, tokens: JsonTokens | pa.Array, expected: Expected | None, path: FeaturePath, rows: Indices
    ) -> pa.Array:
        if not isinstance(tokens, JsonTokens):
            return tokens
        if expected is None or expected.kind is None or expected.verbatim:
            return tokens.texts
        if (
            expected.depth
            or expected.kind is Kind.STRUCT
            or tokens.holds(ARRAY)
            or self._is_deep(tokens, expected, path)
        ):
            return self._nested(tokens, expected, path, rows)
        values, failed = self._scalars(tokens, expected, path)
        if failed is not None:
            hint = advice(tokens, int(failed.argmax()), expected, self._conventions.notation)
            self.failures.append(_untyped(path, *_blamed(tokens, failed, rows), expected, hint))
        return values

    def _scalars(self, tokens: JsonTokens, expected: Expected, path: FeaturePath) -> time_cells.Typed:
        plainly = partial(scalars, expected=expected, notation=self._conventions.notation, path=path)
        if not expected.takes_iso_times:
            return plainly(tokens)
        return time_cells.times_or_integers(tokens, plainly, partial(self._depths.holds_times, path))

    def _is_deep(self, tokens: JsonTokens, expected: Expected, path: FeaturePath) -> bool:
        """Whether these plain values stand where earlier rows had lists of lists."""
        if expected.levels is not None or self._depths.is_flat(path):
            return False
        return bool(_without_blanks(tokens, expected).kinds.any()) and self._depths.has_lists(path, 1, False)

    def _nested(self, tokens: JsonTokens, expected: Expected, path: FeaturePath, rows: Indices) -> pa.Array:
        """A list is null as a whole if any of its items cannot be typed."""
        tokens = _without_blanks(tokens, expected)
        nest = Nest.of(tokens, expected, partial(self._depths.has_lists, path))
        if expected.kind is Kind.STRUCT:
            fields, failed = self._conventions.fields(nest.leaves, path)
        else:
            values, refused = self._scalars(nest.leaves, expected, path)
            failed = np.zeros(len(nest.leaves), np.bool_) if refused is None else refused
        if (unusable := self._blame(tokens, nest, failed, expected, path, rows)).any():
            return self._nested(tokens.without(unusable), expected, path, rows)
        if expected.kind is Kind.STRUCT:
            values = self.struct(fields, expected.children, path, rows[nest.owners], nest.leaves.kinds != NULL)
        return nest.around(values)

    def _blame(
        self, tokens: JsonTokens, nest: Nest, failed: Mask, expected: Expected, path: FeaturePath, rows: Indices
    ) -> Mask:
        untyped = nest.broken.copy()
        untyped[nest.owners[failed]] = True
        untyped &= ~nest.misnested
        if untyped.any():
            first, hint = untyped.argmax(), _LIST_ADVICE if nest.levels else None
            if not nest.broken[first]:
                leaf = int((failed & (nest.owners == first)).argmax())
                hint = advice(nest.leaves, leaf, expected, self._conventions.notation)
            self.failures.append(_untyped(path, *_blamed(tokens, untyped, rows), expected, hint))
        if nest.misnested.any():
            cause = f"values that are not nested in {counted(len(nest.levels), 'level')} of lists"
            if expected.levels is None:
                cause = "values that are nested to another depth than most at the start of the file"
            blamed = _blamed(tokens, nest.misnested, rows)
            self.failures.append(
                ParseFailure(
                    path,
                    *blamed,
                    cause,
                    _DEPTH_ADVICE if expected.levels is None else None,
                    type="VALUE_NESTEDNESS_MISMATCH",
                )
            )
        return untyped | nest.misnested


def _without_blanks(tokens: JsonTokens, expected: Expected) -> JsonTokens:
    """JSON's "" is an empty cell, not a list of one."""
    if expected.kind is Kind.BYTES or not tokens.holds(STRING):
        return tokens
    return tokens.without((tokens.kinds == STRING) & (byte_lengths(tokens.texts) == 0))


def _untyped(path: FeaturePath, rows: Indices, raw: pa.Array, expected: Expected, hint: str | None) -> ParseFailure:
    if expected.takes_iso_times:
        hint = hint or time_cells.ADVICE
        return ParseFailure(path, rows, raw, "values that are no time", hint, "CUSTOM_VALIDATION", "time_format")
    return ParseFailure(path, rows, raw, _cause(expected), hint)


def _cause(expected: Expected) -> str:
    if expected.logical is not None:
        return f"text that is no {expected.logical.noun}"
    return f"text that is no {_NOUNS[expected.kind]}" if expected.kind in _NOUNS else "an unexpected value"


def _blamed(tokens: JsonTokens, failed: Mask, rows: Indices) -> tuple[Indices, pa.Array]:
    """The rows that hold a failed token, and the first such text in each."""
    slots = np.flatnonzero(failed)
    slots = slots[np.diff(rows[slots], prepend=-1) > 0]
    return rows[slots], taken(tokens.texts, slots)
