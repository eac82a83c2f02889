"""Random text for an RE2 pattern. It is a best effort: the caller keeps only the text that does match."""

import random
import re
import string
from collections.abc import Callable

from tfmeta.columns.patterns import matches_whole, pattern_error
from tfmeta.inference.generate.pools import texts

_TOKEN = re.compile(
    r"""\(\?[a-zA-Z-]*\) | \((?:\?(?:P?<\w+>|[a-zA-Z-]*:))? | \[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]
    | \\Q.*?(?:\\E|\Z) | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\. | (?:[*+?]|\{\d+(?:,\d*)?\})\?? | .""",
    re.VERBOSE | re.DOTALL,
)
_REPEAT = re.compile(r"([*+?])\??|\{(\d+)(,?)(\d*)\}\??")
_NO_TEXT = re.compile(r"[$^]|\\[AzbB]|\(\?[a-zA-Z-]*\)")
_PLAIN = string.ascii_letters + string.digits
_OTHERS = string.punctuation + " éÉßωΩжЖ中あア한אع\t\n"

_Draw = Callable[[], str]


def pattern_texts(pattern: str, count: int, most_repeats: int, seed: int) -> list[str]:
    """`count` texts, which may repeat. A part that has no upper bound occurs up to `most_repeats` more times."""
    draw = _Parser(pattern, most_repeats, random.Random(seed)).alternatives()
    return [draw() for _ in range(count)]


class _Parser:
    """Turns each part of a valid pattern into a function that draws text for it."""

    def __init__(self, pattern: str, most_repeats: int, choices: random.Random) -> None:
        self._tokens = _TOKEN.findall(pattern)[::-1]
        self._most_repeats, self._choices = most_repeats, choices

    def alternatives(self) -> _Draw:
        """Reads up to the bracket that closes the group, or to the end."""
        branches: list[list[_Draw]] = [[]]
        while self._tokens and (token := self._tokens.pop()) != ")":
            if token == "|":
                branches.append([])
            elif (repeat := _REPEAT.fullmatch(token)) and branches[-1]:
                branches[-1].append(self._repeated(branches[-1].pop(), repeat))
            elif token.startswith("\\Q"):
                branches[-1] += [self._one_of(letter) for letter in token[2:].removesuffix("\\E")]
            elif not _NO_TEXT.fullmatch(token):
                branches[-1].append(self.alternatives() if token[0] == "(" else self._one_of(_letters_of(token)))
        return lambda: "".join(part() for part in self._choices.choice(branches))

    def _one_of(self, letters: str) -> _Draw:
        return lambda: self._choices.choice(letters)

    def _repeated(self, part: _Draw, repeat: re.Match[str]) -> _Draw:
        sign, first, comma, last = repeat.groups()
        least = most = int(first or sign == "+")
        if sign == "?" or last:
            most = int(last or 1)
        elif sign or comma:
            most += self._most_repeats
        return lambda: "".join(part() for _ in range(self._choices.randint(least, most)))


def _letters_of(token: str) -> str:
    """Some characters that a class, an escape or a literal matches: letters and digits, if it matches any."""
    if pattern_error(token) is None:
        for candidates in (_PLAIN, _OTHERS + token):
            fitting = matches_whole(texts(list(candidates)), token)
            if fitting.any():
                return "".join(letter for letter, fits in zip(candidates, fitting, strict=True) if fits)
    return token[-1]
