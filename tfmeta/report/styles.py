"""Colour and columns for plain text."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Literal

from tfmeta.report.display import columns_of

Style = Literal["bold", "dim", "red", "green", "yellow", "cyan"]
Paint = Callable[[str, Style], str]

_VERDICT_COLOURS = ("red", "green", "yellow")
_CODE = re.compile("\x1b\\[[0-9;]*m")


def coloured(text: str, style: Style) -> str:
    import rich.style

    return rich.style.Style.parse(f"bold {style}" if style in _VERDICT_COLOURS else style).render(text)


def plain(text: str, style: Style) -> str:
    return text


def aligned(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> list[str]:
    """Lines of cells in columns. Cells are printable, and may be painted. Columns in `right` align to the right."""
    sizes = [[columns_of(_CODE.sub("", cell)) for cell in row] for row in rows]
    widths = [max(column) for column in zip(*sizes, strict=True)]
    lines = []
    for row, row_sizes in zip(rows, sizes, strict=True):
        gaps = [" " * (width - size) for width, size in zip(widths, row_sizes, strict=True)]
        cells = [gaps[index] + cell if index in right else cell + gaps[index] for index, cell in enumerate(row)]
        lines.append("  ".join(cells).rstrip())
    return lines
