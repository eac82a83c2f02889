"""Files by name, on this machine, in an object store or in any pyarrow or fsspec file system."""

from tfmeta.storage.clients import for_this_process
from tfmeta.storage.listing import Entry, expand, sizes_below
from tfmeta.storage.locations import Location, PathLike, cause_of, is_path, locate, read_bytes, shown_name
from tfmeta.storage.output import atomic_output, nearest_folder, refuse_overwriting, scratch_folder
from tfmeta.storage.tables import TableKind, TableRoot, inside_table, recipe, tables_around

__all__ = [
    "Entry",
    "Location",
    "PathLike",
    "TableKind",
    "TableRoot",
    "atomic_output",
    "cause_of",
    "expand",
    "for_this_process",
    "inside_table",
    "is_path",
    "locate",
    "nearest_folder",
    "read_bytes",
    "recipe",
    "refuse_overwriting",
    "scratch_folder",
    "shown_name",
    "sizes_below",
    "tables_around",
]
