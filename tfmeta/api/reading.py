"""Reading data as one Arrow stream."""

import pyarrow as pa

from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.sources.opening import DataLike, open_source
from tfmeta.io.table import as_reader
from tfmeta.schema.loading import SchemaLike, as_compiled


def read(
    data: DataLike, schema: SchemaLike | None = None, *, read_options: ReadOptionsLike = None
) -> pa.RecordBatchReader:
    """Stream any data that tfmeta accepts as record batches of one Arrow schema, decoded on all cores.

    Shards are aligned by column name. A column that a shard lacks is null there, and types that differ are
    widened where no value changes. Text and TFRecord files are passed over first, to find their columns and types.

    Args:
        data: A path, glob, directory or list of those, or a table, stream or dataset.
        schema: If given, the columns are exactly its features, in its order, and it types the cells of text files.
            Its other constraints are not checked: `validate` does that.
        read_options: A `ReadOptions`, or a dict of its fields.

    Raises:
        DataError: A cell or row cannot be read, or a column is not of its feature's type. Names the place.
        ReadError: An input is absent, damaged, ambiguous or past a limit.
    """
    compiled = None if schema is None else as_compiled(schema)
    source = open_source(data, compiled, read_options, keep_others=compiled is None, infer_types=True)
    return as_reader(source, None if compiled is None else source.request.types)
