"""Changing text protobuf in place, so that comments, order and layout stay as their author left them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from google.protobuf.message import Message

from tfmeta.schema.forms import fields, syntax
from tfmeta.schema.forms.fields import Field
from tfmeta.schema.forms.syntax import Block, TextField
from tfmeta.schema.forms.text import INDENT, field_lines, read, spelled, write

_SEPARATOR = re.compile(r"(?:[ \t]*[,;])?")
_REST_OF_LINE = re.compile(r"[ \t]*(?:#[^\r\n]*)?(?=[\r\n]|\Z)")
_BLANK_REST = re.compile(r"[ \t]*(?:\r\n?|\n)")
_NEWLINE = re.compile(r"\r\n?|\n")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def rewrite(text: str, old: Message, new: Message) -> str:
    """`text`, which reads as `old`, with the fewest changes that make it read as `new`."""
    pieces, position = [], 0
    for edit in sorted(_Editor(text).edits(syntax.parse(text), old, new), key=lambda edit: edit[:2]):
        pieces += [text[position : edit.start], edit.text]
        position = max(position, edit.end)
    rewritten, reread = "".join([*pieces, text[position:]]), type(new)()
    read(rewritten, reread)
    if write(reread) != write(new):  # As text, since NaN equals nothing.
        raise AssertionError("the edited text does not read as the changed message")
    return rewritten


class _Editor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = found[0] if (found := _NEWLINE.search(text)) else "\n"

    def edits(self, block: Block, old: Message, new: Message) -> Iterator[_Edit]:
        if old.DESCRIPTOR.full_name == fields.ANY:  # Its entries may be those of the payload, so it changes whole.
            yield from (self._removal(entry) for entry in block.entries)
            block, old = Block(block.start, block.end, []), type(old)()
        before, after = dict(old.ListFields()), dict(new.ListFields())
        for field in {**before, **after}:
            if field in before and field in after and before[field] == after[field]:
                continue
            entries = [entry for entry in block.entries if entry.name == field.name]
            values = list(fields.items(field, after[field])) if field in after else []
            if field in before and field in after:
                yield from self._changes(block, entries, field, before[field], values)
            else:
                yield from self._replacement(block, entries, field, values)

    def _changes(
        self, block: Block, entries: list[TextField], field: Field, old: Any, new: list[Any]
    ) -> Iterator[_Edit]:
        if field.message_type is not None:
            yield from self._children(block, entries, field, old, new)
        elif not fields.is_repeated(field):
            yield _Edit(entries[0].value_start, entries[0].end, spelled(field, new[0]))
        elif list(old) != new[: len(old)]:
            yield from self._replacement(block, entries, field, new)
        elif entries[-1].is_list and entries[-1].values:
            end = self._end_of_items(entries[-1])
            yield _Edit(end, end, "".join(", " + spelled(field, value) for value in new[len(old) :]))
        else:
            yield self._insertion(block, entries[-1], field, new[len(old) :])

    def _children(
        self, block: Block, entries: list[TextField], field: Field, old: Any, new: list[Any]
    ) -> Iterator[_Edit]:
        """Pairs old and new messages in order, by name where they have one. Any left of the new go at the end."""
        written = [(entry, body) for entry in entries for body in entry.values if isinstance(body, Block)]
        if fields.is_map(field):  # Only the text knows the order of a map.
            children = [old.GetEntryClass()() for _ in written]
            for child, (_, body) in zip(children, written, strict=True):
                read(self.text[body.start : body.end], child)
            places = {child.key: place for place, child in enumerate(children)}
            new = sorted(new, key=lambda child: places.get(child.key, len(places)))
        else:
            children = list(fields.items(field, old))
        edits: list[_Edit] = []
        kept = 0
        for (entry, body), child in zip(written, children, strict=True):
            if kept < len(new) and (not fields.is_repeated(field) or _name(child) == _name(new[kept])):
                edits += self.edits(body, child, new[kept]) if child != new[kept] else ()
                kept += 1
            elif entry.is_list:
                yield from self._replacement(block, entries, field, new)
                return
            else:
                edits.append(self._removal(entry))
        yield from edits
        if kept < len(new):
            yield self._insertion(block, entries[-1], field, new[kept:])

    def _replacement(self, block: Block, entries: list[TextField], field: Field, values: list[Any]) -> Iterator[_Edit]:
        yield from map(self._removal, entries)
        if values:
            yield self._insertion(block, next(reversed(entries or block.entries), None), field, values)

    def _removal(self, entry: TextField) -> _Edit:
        """The edit that removes an entry, with its lines unless they hold something else."""
        start, end = entry.start, _end_of(_SEPARATOR, self.text, entry.end)
        rest = None if self._indent(start) is None else _BLANK_REST.match(self.text, end)
        return _Edit(self._before_blanks(start), end if rest is None else rest.end(), "")

    def _insertion(self, block: Block, after: TextField | None, field: Field, values: Sequence[Any]) -> _Edit:
        """The edit that adds values: on lines of their own, or inline where the line before goes on."""
        is_file = block.start == 0
        position = (
            (block.end if is_file else block.start) if after is None else _end_of(_SEPARATOR, self.text, after.end)
        )
        if (rest := _REST_OF_LINE.match(self.text, position)) is None:
            inline = " ".join(line.strip(" ") for line in field_lines(field, values, ""))
            return _Edit(position, position, f" {inline}" + " " * (self.text[position] in "}>"))
        indent = None if after is None else self._indent(after.start)
        if indent is None:
            indent = "" if is_file else (self._indent(block.end) or "") + INDENT
        lines = "".join(line + self.newline for line in field_lines(field, values, indent))
        if line_end := _NEWLINE.match(self.text, rest.end()):
            return _Edit(line_end.end(), line_end.end(), lines)
        return _Edit(rest.end(), rest.end(), self.newline * (self._indent(rest.end()) is None) + lines)

    def _indent(self, position: int) -> str | None:
        """What stands before `position` on its line, if that is only blanks."""
        start = self._before_blanks(position)
        return self.text[start:position] if not start or self.text[start - 1] in "\r\n" else None

    def _before_blanks(self, position: int) -> int:
        while position and self.text[position - 1] in " \t":
            position -= 1
        return position

    def _end_of_items(self, entry: TextField) -> int:
        """Just past the last scalar of a [list], before any comment."""
        position = entry.value_start + 1
        for place, token in enumerate(entry.values):
            if place:
                position = _end_of(syntax.GAP, self.text, position) + 1
            position = _end_of(syntax.GAP, self.text, position) + len(str(token))
        return position


def _name(message: Message) -> object:
    return getattr(message, "name", None) or getattr(message, "key", None)


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    assert found  # The pattern may match nothing at all.
    return found.end()
