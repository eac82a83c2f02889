"""Epochs for training, beside the same by hand in polars, which checks nothing and holds all the data at once.

Each of our epochs is a first one: the loader is closed before it, so that it has kept no rows.
"""

from functools import partial

from benchmarks import clicks
from benchmarks.race import Race, Side, Work

NUMBER_ROWS, NUMBER_FILES, GROUP_ROWS = 1_000_000, 4, 8192
LARGE_ROWS = 4_000_000
BATCH_SIZES, STRETCH_ROWS = (512, 4096), 1 << 16
INTEGERS, FLOATS = [f"i{number}" for number in range(8)], [f"f{number}" for number in range(8)]
ROW_BYTES = 8 * len(INTEGERS) + 4 * len(FLOATS)
NUMBERS = "".join(
    f'feature {{ name: "{name}" type: {kind} presence {{ min_fraction: 1 }} shape {{}} {domain} }}\n'
    for names, kind, domain in [(INTEGERS, "INT", "int_domain { min: 0 }"), (FLOATS, "FLOAT", "")]
    for name in names
)
DENSE = ["price", "discount", "dwell"]


def schema_of(text):
    from google.protobuf import text_format

    import tfmeta

    return text_format.Parse(text, tfmeta.proto.Schema())


def epoch(batches_of):
    """As in training, each batch is dropped once the next is there. The answer does not depend on the order."""

    def run():
        return sum(1 for _ in batches_of())

    def answer(count):
        totals = {}
        for batch in batches_of():
            for name, array in batch.items():
                totals[name] = totals.get(name, 0.0) + float(abs(array).sum(dtype="float64"))
        return [count, totals]

    return Work(run, answer)


def first_epochs(loader):
    def batches():
        loader.close()
        return loader

    return epoch(batches)


def sliced(arrays, rows, size):
    return ({name: array[start : start + size] for name, array in arrays.items()} for start in range(0, rows, size))


def prepare_clicks(folder):
    import tfmeta

    path = clicks.write(folder)
    if not (folder / "loader-fitted.pb").exists():
        tfmeta.save_schema(
            tfmeta.fit(path, schema_of(clicks.FEATURES + clicks.TRANSFORMS)), folder / "loader-fitted.pb"
        )


def clicks_with_tfmeta(folder, keeps_rows=False):
    import tfmeta

    tensors = ["user", "item", "history", "dense"]
    loader = tfmeta.Loader(clicks.log_path(folder), folder / "loader-fitted.pb", tensors=tensors)
    return epoch(lambda: loader) if keeps_rows else first_epochs(loader)


def clicks_with_polars(folder, is_loaded=False):
    """Casting to an Enum is polars' quickest lookup, and numpy pads faster than its list expressions."""
    import numpy as np
    import polars as pl

    import tfmeta

    fitted = tfmeta.load_schema(folder / "loader-fitted.pb")
    words = {name: pl.from_arrow(tfmeta.vocabulary(fitted, name)).drop_nulls("value") for name in ("user", "item")}
    enums = {name: pl.Enum(table["value"].cast(pl.String)) for name, table in words.items()}
    first_ids = {name: table["id"].min() for name, table in words.items()}

    def ids(expression, name):
        codes = expression.cast(enums[name], strict=False).to_physical().cast(pl.Int64)
        return (codes + first_ids[name]).fill_null(first_ids[name] - 1)

    def read():
        return pl.read_parquet(clicks.log_path(folder) / "*.parquet", columns=["user", "item", "history", *DENSE])

    loaded = read() if is_loaded else None
    logs = read().select(pl.col(DENSE).cast(pl.Float64).log1p())
    scaled = [((pl.col(name).log1p() - logs[name].mean()) / logs[name].std(ddof=0)).cast(pl.Float32) for name in DENSE]

    def batches():
        frame = read() if loaded is None else loaded
        frame = frame.select(
            ids(pl.col("user"), "user"),
            ids(pl.col("item"), "item"),
            pl.col("history").list.eval(ids(pl.element(), "item")),
            *scaled,
        ).sample(fraction=1, shuffle=True, seed=0)
        lengths = frame["history"].list.len().to_numpy()
        history = np.zeros((len(frame), clicks.LONGEST_HISTORY), np.int64)
        is_filled = np.arange(clicks.LONGEST_HISTORY, 0, -1, dtype=np.uint8) <= lengths.astype(np.uint8)[:, None]
        history[is_filled] = frame["history"].to_arrow().flatten().to_numpy()
        arrays = {name: frame[name].to_numpy() for name in ("user", "item")}
        return sliced(arrays | {"history": history, "dense": frame.select(DENSE).to_numpy(order="c")}, len(frame), 1024)

    return epoch(batches)


def numbers_path(folder, rows):
    return folder / f"loader-numbers-{rows}"


def prepare_numbers(rows, folder):
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    if not (path := numbers_path(folder, rows)).exists():
        (unfinished := path.with_suffix(".partial")).mkdir(exist_ok=True)
        for number in range(NUMBER_FILES):
            random, size = np.random.default_rng(number), rows // NUMBER_FILES
            columns = {name: random.integers(0, 10 ** (1 + place), size) for place, name in enumerate(INTEGERS)}
            columns |= {name: random.random(size, np.float32) for name in FLOATS}
            group_rows = GROUP_ROWS if rows == LARGE_ROWS else 1 << 17
            pq.write_table(pa.table(columns), unfinished / f"{number}.parquet", group_rows, use_dictionary=INTEGERS[:4])
        unfinished.rename(path)


def numbers_with_tfmeta(folder, rows=NUMBER_ROWS, **options):
    import tfmeta

    return first_epochs(tfmeta.Loader(numbers_path(folder, rows), schema_of(NUMBERS), **options))


def numbers_materialized(folder, batch_size):
    import tfmeta

    schema = schema_of(NUMBERS)
    return epoch(lambda: tfmeta.materialize(numbers_path(folder, NUMBER_ROWS), schema, batch_size=batch_size))


def numbers_with_polars(folder, batch_size, shuffle, is_streamed=False):
    """Converting long stretches and slicing the arrays is faster than converting each batch, or whole columns."""
    import polars as pl

    def stretches():
        files = numbers_path(folder, NUMBER_ROWS) / "*.parquet"
        if is_streamed:
            return pl.scan_parquet(files).collect_batches(chunk_size=STRETCH_ROWS)
        frame = pl.read_parquet(files)
        return (frame.sample(fraction=1, shuffle=True, seed=0) if shuffle else frame).iter_slices(STRETCH_ROWS)

    def batches():
        for rows in stretches():
            yield from sliced({column.name: column.to_numpy() for column in rows}, len(rows), batch_size)

    return epoch(batches)


def numbers_race(name, ours, batch_size, shuffle):
    polars = partial(numbers_with_polars, batch_size=batch_size, shuffle=shuffle)
    sides = [
        Side("tfmeta", partial(ours, batch_size=batch_size), repeats=15),
        Side("polars", polars, floor=1, repeats=15),
    ]
    if not shuffle:
        sides.append(Side("polars, streaming", partial(polars, is_streamed=True), floor=1, repeats=15))
    return Race(f"loader-numbers-{batch_size}-{name}", sides, partial(prepare_numbers, NUMBER_ROWS), tolerance=1e-9)


ten_buffers = partial(numbers_with_tfmeta, rows=LARGE_ROWS, buffer_bytes=LARGE_ROWS * ROW_BYTES // 10)

RACES = [
    Race(
        "loader-clicks",
        [
            Side("tfmeta", clicks_with_tfmeta, repeats=4),
            Side("tfmeta, a later epoch", partial(clicks_with_tfmeta, keeps_rows=True)),
            Side("polars", clicks_with_polars, floor=1.5, goal=3, repeats=4),
            Side("polars, read beforehand", partial(clicks_with_polars, is_loaded=True), repeats=4),
        ],
        prepare_clicks,
        tolerance=1e-5,
    ),
    *(numbers_race("shuffled", numbers_with_tfmeta, size, shuffle=True) for size in BATCH_SIZES),
    *(
        numbers_race("in-order", partial(numbers_with_tfmeta, shuffle=False), size, shuffle=False)
        for size in BATCH_SIZES
    ),
    *(numbers_race("materialize", numbers_materialized, size, shuffle=False) for size in BATCH_SIZES),
    Race(
        "loader-ten-buffers",
        [
            Side("tfmeta, shuffled", ten_buffers, repeats=3),
            Side("tfmeta, in order", partial(ten_buffers, shuffle=False), floor=0.6, repeats=3),
        ],
        partial(prepare_numbers, LARGE_ROWS),
        tolerance=1e-9,
    ),
]
