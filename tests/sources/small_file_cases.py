"""Random folders of small Parquet files, most of them alike, and what validation says of them by either route."""

import shutil
import warnings

import pyarrow as pa
from pyarrow.fs import LocalFileSystem

import tfmeta
from tests.sources.parquet_cases import random_table
from tests.sources.samples import parquet_bytes, put

_DAYS = ["1", "2", "400", "__HIVE_DEFAULT_PARTITION__", "soon"]


def _unlike(table, chance):
    """The table with a column less, or more, or in another order, or without rows."""
    more = table.append_column("new", pa.array(range(len(table)), pa.int64()))
    return chance.choice(
        [table.select(table.column_names[1:] or [0]), more, more.select([len(table.schema), 0]), table[:0]]
    )


def random_folder(chance, folder):
    """Writes the files, and gives their paths and a schema."""
    shutil.rmtree(folder, ignore_errors=True)
    schema, table = random_table(chance, 100)
    options = {
        "compression": chance.choice(["none", "snappy", "zstd", "gzip"]),
        "use_dictionary": chance.random() < 0.7,
        "data_page_version": chance.choice(["1.0", "2.0"]),
        "row_group_size": chance.choice([7, None]),
        "write_page_index": chance.random() < 0.3,
        "store_schema": chance.random() < 0.7,
    }
    if has_days := chance.random() < 0.4:
        typed = chance.choice([{"type": "INT", "int_domain": {"max": 365}}, {"type": "BYTES"}])
        schema.feature.add(name="day", presence={"min_fraction": 1}, **typed)
    paths = []
    for number in range(chance.randint(8, 14)):
        part = table.slice(chance.randrange(len(table)), chance.choice([1, 5, 30]))
        part = _unlike(part, chance) if chance.random() < 0.1 else part
        place = folder / f"day={chance.choices(_DAYS, [9, 9, 1, 1, 1])[0]}" if has_days else folder
        paths.append(put(place / f"{number:02}.parquet", parquet_bytes(part, **options)))
    return paths, schema


def verdict(data, schema, *, one_by_one, **options):
    """The report and the notices, or the error. Files that come through a file system are read one by one."""
    read_options = {"filesystem": LocalFileSystem()} if one_by_one else None
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        try:
            report = tfmeta.validate(data, schema, read_options=read_options, **options)
        except tfmeta.ReadError as error:
            return str(error)
    return report.to_json(), sorted({str(notice.message) for notice in notices})
