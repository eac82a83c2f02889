"""Files that lie among data without being data: manifests, checksums, and copies that are still being written."""

import json
import os
import re
import warnings
from collections.abc import Sequence

from tfmeta.errors import Notice, ReadError
from tfmeta.io.files import HEAD_BYTES, InputFile
from tfmeta.schema.sensitivity import Sensitivity
from tfmeta.storage import Entry
from tfmeta.storage.filetypes import looks_binary
from tfmeta.wording import listed

_PLAIN_DATA = (".parquet", ".csv", ".tsv", ".orc", ".tfrecord", ".gz")  # No companion's name ends so.
_UNFINISHED = re.compile(
    r".*\._COPYING_|.*\.\w+(\.(tmp|temp|part|partial|filepart|crdownload|download|incomplete|in-?progress)|_\.gstmp|~)"
)
_SIDECAR = re.compile(
    r".*\.(crc|md5|sha1|sha256|checksum|idx|index|tfindex|lock|csv\.metadata|labels\.txt)"
    r"|[^.]*manifest|LICENSE(\.txt)?|Thumbs\.db|desktop\.ini"
)
_MANIFEST = re.compile(r"(state|dataset_infos?|dataset_dict|features|datapackage|.*(manifest|metadata|schema))\.json")
_LINES_MANIFEST = re.compile(r"(.*[-_.])?(manifest|metadata)\.(jsonl|ndjson|json)")
_HUGGING_FACE_CACHE = re.compile(r"cache-[0-9a-f]{16}(_\d+_of_\d+)?\.arrow")


def without_companions(entries: Sequence[Entry], sensitivity: Sensitivity) -> list[Entry]:
    """The entries that are data, with a notice of the others. A file that is named by itself is always data."""
    if len(entries) == 1 and not entries[0].depth:
        return list(entries)
    if all(entry.location.path.endswith(_PLAIN_DATA) for entry in entries):  # Thousands of shards are spared the rest.
        return list(entries)
    unfinished = [entry for entry in entries if entry.size is not None and _UNFINISHED.fullmatch(_name(entry))]
    if len(unfinished) == len(entries) and entries[0].depth:
        raise ReadError(
            f"{entries[0].location.name}: by its name this file is still being written, and there is no other; "
            "name it in full to read it all the same"
        )
    finished = _leave_out(entries, unfinished, "still being written", sensitivity)
    return _leave_out(finished, _descriptions(finished), "no data", sensitivity)


def _leave_out(
    entries: Sequence[Entry], unwanted: Sequence[Entry], reason: str, sensitivity: Sensitivity
) -> list[Entry]:
    if not unwanted or len(unwanted) == len(entries):
        return list(entries)
    names = listed([sensitivity.concealed_folders(entry.location.name) for entry in unwanted], 3)
    warnings.warn(f"skipped as {reason}: {names}; to read such a file, pass it by itself", Notice, stacklevel=2)
    skipped = set(unwanted)
    return [entry for entry in entries if entry not in skipped]


def _descriptions(entries: Sequence[Entry]) -> list[Entry]:
    """The files that describe the others, or are derived from them."""
    files = [entry for entry in entries if not entry.is_folder and entry.size is not None]
    found = [entry for entry in files if _SIDECAR.fullmatch(_name(entry))]
    saved = {_folder(entry) for entry in files if _name(entry) == "state.json"}
    if saved:  # `Dataset.map` leaves its results beside the rows that `save_to_disk` wrote.
        found += [entry for entry in files if _HUGGING_FACE_CACHE.fullmatch(_name(entry)) and _folder(entry) in saved]
    documents = [
        entry for entry in files if _name(entry).lower().endswith(".json") or _LINES_MANIFEST.fullmatch(_name(entry))
    ]
    others = {*found, *documents}
    shards = [entry for entry in entries if entry not in others] if documents else []
    if not shards:
        return found
    beside_binary = any(entry.is_folder or looks_binary(_head(entry)) for entry in (shards[0], shards[-1]))
    return found + [entry for entry in documents if _is_manifest(entry, beside_binary)]


def _is_manifest(entry: Entry, beside_binary: bool) -> bool:
    if beside_binary and entry.depth and _LINES_MANIFEST.fullmatch(_name(entry)):  # It may have a line for each shard.
        return True
    return bool(_MANIFEST.fullmatch(_name(entry)) or (beside_binary and entry.depth)) and not _has_many_records(entry)


def _has_many_records(entry: Entry) -> bool:
    """Whether a file is JSON Lines, and not one JSON document."""
    first, _, rest = _head(entry).strip().partition(b"\n")
    if not rest:  # One line that goes past the head is no small manifest, unless it is named as one.
        return (entry.size or 0) > HEAD_BYTES and not _MANIFEST.fullmatch(_name(entry))
    try:
        json.loads(first)
    except (ValueError, RecursionError):
        return False
    return True


def _head(entry: Entry) -> bytes:
    return b"" if entry.size is None else InputFile(entry.location, entry.size).head()


def _name(entry: Entry) -> str:
    return os.path.basename(entry.location.path)


def _folder(entry: Entry) -> str:
    return os.path.dirname(entry.location.path)
