"""An RE2 pattern as a table of states, with which the prefilter clears strings several times faster than RE2.

The table accepts exactly the ASCII strings that the pattern matches whole, and nothing else. Only the pattern's
structure is read here: RE2 itself says which characters each class or escape stands for.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tfmeta._native.screen import Automaton
from tfmeta.columns.patterns import matches_whole, pattern_error
from tfmeta.columns.strings import strings_of

_MOST_PLACES = _MOST_STATES = 600
_MOST_DEPTH = 50
_ASCII = 128

_OPENING = re.compile(r"(\(\?[is]+\))?(?:\^|\\A)?")
_COUNT = "(?:0|[1-9][0-9]{0,3})"  # RE2 takes braces around any other number literally.
_TOKEN = re.compile(
    rf"""
    (?P<atom> \[\^?+\]?+(?:\[:\^?[a-z]+:\]|\\.|(?!-\[)[^\]\\])*+\] | \\[pP](?:\{{\^?\w+\}}|[A-Z]) | \\x[0-9a-fA-F]{{2}}
        | \\[dDsSwWfnrt!-/:-@\[-`{{-~] | [^\\\[(){{|*+?^$] )
    | (?P<repeat> [*+?] | \{{{_COUNT}(?:,{_COUNT}?)?\}} ) \??
    | (?P<open> \((?:\?:|\?P?<\w+>|(?!\?)) ) | (?P<close> \) ) | (?P<bar> \| )
    | (?P<end> (?:\$|\\z)\Z ) | (?P<other> . )
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_SIGNS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


class _Unusual(Exception):
    """The pattern is left to RE2: it is too large, or has a part such as `\\b` that is not read here."""


class _Repeat(NamedTuple):
    part: "_Part"
    least: int
    most: int | None


# One character, a repeat, or alternatives that are each a sequence of parts.
_Part = str | _Repeat | list[list["_Part"]]


@lru_cache(maxsize=256)
def automaton_of(pattern: str) -> Automaton | None:
    """None if the pattern is unusual."""
    if pattern_error(pattern) is not None or (opening := _OPENING.match(pattern)) is None:
        return None
    try:
        return _Places(opening[1] or "", _alternatives(_TOKEN.finditer(pattern, opening.end()), 0)).automaton()
    except _Unusual:
        return None


def _alternatives(tokens: Iterator[re.Match[str]], depth: int) -> list[list[_Part]]:
    """Reads up to the bracket that closes the group, or to the end."""
    branches: list[list[_Part]] = [[]]
    for token in tokens:
        if token["close"]:
            break
        if token["atom"]:
            branches[-1].append(token["atom"])
        elif token["bar"]:
            branches.append([])
        elif token["open"] and depth < _MOST_DEPTH:
            branches[-1].append(_alternatives(tokens, depth + 1))
        elif token["repeat"] and branches[-1]:
            branches[-1].append(_Repeat(branches[-1].pop(), *_bounds(token["repeat"])))
        elif not token["end"]:
            raise _Unusual
    return branches


def _bounds(repeat: str) -> tuple[int, int | None]:
    if repeat in _SIGNS:
        return _SIGNS[repeat]
    counts = repeat.strip("{}").split(",")
    return int(counts[0]), int(counts[-1]) if counts[-1] else None


class _Span(NamedTuple):
    """The places at which the text of a part may start and end, and whether it may be empty."""

    first: int = 0
    last: int = 0
    may_be_empty: bool = True


class _Places:
    """Glushkov's construction. Each character of the pattern, with its repeats written out, is a place.

    A set of places is the bits of an integer. Place 0 lies before the text.
    """

    def __init__(self, flags: str, whole: _Part) -> None:
        self._flags = flags
        self._followers = [0]
        self._of_atom: dict[str, int] = {}
        self._ends = self._joined(_Span(1, 1, False), self._span(whole)).last

    def automaton(self) -> Automaton:
        """Each state is the set of places at which the text so far may end."""
        taking = [0] * 256  # For each byte, the places that take it.
        for atom, places in self._of_atom.items():
            for character in _characters(self._flags + atom):
                taking[character] |= places
        kinds = {places: kind for kind, places in enumerate(dict.fromkeys(taking))}
        states, numbers, moves = [1], {1: 0}, []
        for state in states:  # It grows meanwhile.
            following = 0
            for place in _members(state):
                following |= self._followers[place]
            for reached in (following & places for places in kinds):
                if reached not in numbers:
                    numbers[reached] = len(states)
                    states.append(reached)
                moves.append(numbers[reached])
            if len(states) > _MOST_STATES:
                raise _Unusual
        table = np.array(moves, np.uint16).reshape(len(states), -1)[:, [kinds[places] for places in taking]]
        return Automaton(table.tobytes(), bytes(bool(state & self._ends) for state in states))

    def _span(self, part: _Part) -> _Span:
        """Gives the part places of its own, anew at each call."""
        if isinstance(part, _Repeat):
            return self._repeated(*part)
        if isinstance(part, str):
            if len(self._followers) > _MOST_PLACES:
                raise _Unusual
            place = 1 << len(self._followers)
            self._followers.append(0)
            self._of_atom[part] = self._of_atom.get(part, 0) | place
            return _Span(place, place, False)
        either = _Span(may_be_empty=False)
        for branch in part:
            span = _Span()
            for each in branch:
                span = self._joined(span, self._span(each))
            either = _Span(either.first | span.first, either.last | span.last, either.may_be_empty or span.may_be_empty)
        return either

    def _repeated(self, part: _Part, least: int, most: int | None) -> _Span:
        span = _Span()
        if most is None:
            span = self._span(part)
            self._link(span.last, span.first)
            span = span._replace(may_be_empty=span.may_be_empty or not least)
        for _ in range(0 if most is None else most - least):  # As (x(x)?)?, in which a place has few followers.
            span = self._joined(self._span(part), span)._replace(may_be_empty=True)
        for _ in range(least - (most is None)):
            span = self._joined(self._span(part), span)
        return span

    def _joined(self, before: _Span, after: _Span) -> _Span:
        self._link(before.last, after.first)
        return _Span(
            before.first | (after.first if before.may_be_empty else 0),
            after.last | (before.last if after.may_be_empty else 0),
            before.may_be_empty and after.may_be_empty,
        )

    def _link(self, places: int, followers: int) -> None:
        for place in _members(places):
            self._followers[place] |= followers


def _members(places: int) -> Iterator[int]:
    while places:
        yield (place := places.bit_length() - 1)
        places ^= 1 << place


@lru_cache(maxsize=1024)
def _characters(atom: str) -> list[int]:
    """The ASCII characters that a literal, an escape or a class matches."""
    if len(atom) == 1 and atom != ".":
        return [ord(atom)] if atom.isascii() else []
    if pattern_error(atom) is not None:
        raise _Unusual
    found: list[int] = np.flatnonzero(matches_whole(strings_of(list(map(chr, range(_ASCII)))), atom)).tolist()
    return found
