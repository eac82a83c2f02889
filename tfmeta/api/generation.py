"""Making data from a schema."""

import pyarrow as pa

from tfmeta.inference.generate.style import Style
from tfmeta.jobs.generate import Generation
from tfmeta.schema.loading import SchemaLike, as_compiled
from tfmeta.validation.clock import NowLike


def generate(
    schema: SchemaLike,
    rows: int,
    seed: int = 0,
    *,
    environment: str | None = None,
    group: str | None = None,
    extremes: bool = False,
    now: NowLike = None,
) -> pa.Table:
    """Random data that passes validation and gives the schema's tensors. The same seed gives the same table.

    The first rows hold the edges: the ends of each range, each value of a domain, the shortest and the longest
    list. About a tenth of an optional feature is null. `extremes` adds what the schema merely does not forbid:
    NaN, infinity, the ends of int64 and awkward text. The data fits every tensor group, or with `group` that one
    and the default one.

    A Notice names each rule, key or limit on strings, times or statistics that the rows do not meet. Times under
    `max_age` or `max_ahead` follow `now`, by default the present, so they repeat only if it is given.

    Raises SchemaError, naming the constraint, if no data or no such number of rows can fit.
    """
    generation = Generation(as_compiled(schema), rows, Style(seed, extremes), environment, group, now)
    return pa.Table.from_batches(list(generation.batches()))
