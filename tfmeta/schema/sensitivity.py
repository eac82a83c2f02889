"""Which features' values must not be shown, and values with those parts taken out."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from tfmeta.errors import Error
from tfmeta.findings import CONCEALED
from tfmeta.paths import FeaturePath, dotted


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """The features that a schema marks `sensitive`, among all its `features`. It is false if there are none."""

    marked: frozenset[FeaturePath] = frozenset()
    features: frozenset[FeaturePath] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.marked)

    def covers(self, path: FeaturePath) -> bool:
        """Whether a column is sensitive, or a field of a sensitive struct.

        A column that the schema lacks is too if its name is that of a sensitive feature but for case and
        punctuation: a header that turns from "email" to "E-Mail" must not put the addresses in the report.
        """
        if any(path[:length] in self.marked for length in range(1, len(path) + 1)):
            return True
        if path in self.features:
            return False
        return any(_bare(path[: len(marked)]) == _bare(marked) for marked in self.marked)

    def touches(self, path: FeaturePath) -> bool:
        """Whether a value at the path may hold anything sensitive. The empty path stands for a whole row."""
        return self.covers(path) or any(marked[: len(path)] == path for marked in self.marked)

    def concealed(self, value: object, path: FeaturePath) -> object:
        """A feature's value or, at the empty path, an object of columns, with CONCEALED for each sensitive part.

        Raw text that stands for a row or a struct cannot be taken apart, so it goes whole.
        """
        if value is None or not self.touches(path):
            return value
        if not self.covers(path):
            if isinstance(value, Mapping):
                return {key: self.concealed(item, self._below(path, str(key))) for key, item in value.items()}
            if isinstance(value, list | tuple):
                return [self.concealed(item, path) for item in value]
        return CONCEALED

    def concealed_folders(self, text: str) -> str:
        """Paths in which a folder such as user=ann is named user=# if that column is sensitive."""
        for name in (path[0] for path in self.marked if len(path) == 1):
            text = re.sub(rf"(?<!\w)({re.escape(name)}=)(?!#)[^/]*", r"\1#", text)
        return text

    def _below(self, parent: FeaturePath, key: str) -> FeaturePath:
        """In an object of columns, a nested one has its dotted name."""
        nested = (path for path in self.features if dotted(path) == key and self.touches(path))
        return (*parent, key) if parent or "." not in key else next(nested, (key,))


@contextmanager
def concealing_errors(sensitivity: Callable[[], Sensitivity]) -> Iterator[None]:
    """Takes the values of sensitive columns out of the paths that an error names. Only an error calls `sensitivity`."""
    try:
        yield
    except Error as error:
        if (message := sensitivity().concealed_folders(str(error))) == str(error):
            raise
        raise type(error)(message) from None


def _bare(path: FeaturePath) -> list[str]:
    return ["".join(filter(str.isalnum, step.casefold())) or step for step in path]
