"""Names of files without the values of sensitive partition columns, which their key=value folders spell out."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from tfmeta.io.sources.choosing import rising
from tfmeta.io.sources.shards import FileSplit

_FOLDER = re.compile(r"(?P<key>[^/\\=]+)=(?P<value>[^/]*)(?=/)")


def numbered(position: int) -> str:
    """What stands for the value at this position among those of a sensitive partition column."""
    return f"#{position + 1}"


def with_concealed_folders(wholes: Sequence[FileSplit], keys: Collection[str]) -> list[FileSplit]:
    """The same files, where the third value of the key "user" is named user=#3 in every report, notice and error."""
    positions = {}
    for key in keys:
        values = rising(whole.partition_values[key] for whole in wholes if key in whole.partition_values)
        positions[key] = {value: position for position, value in enumerate(values)}

    def renamed(whole: FileSplit) -> FileSplit:
        def folder(match: re.Match[str]) -> str:
            from urllib.parse import unquote

            if (key := unquote(match["key"])) not in keys:
                return match[0]
            return f"{match['key']}={numbered(positions[key].get(whole.partition_values.get(key), 0))}"

        location = replace(whole.file.location, name=_FOLDER.sub(folder, whole.file.name))
        return replace(whole, file=replace(whole.file, location=location))

    return list(map(renamed, wholes))
