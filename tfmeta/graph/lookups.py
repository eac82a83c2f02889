"""Which columns of a model's inputs reach the indices of a lookup in a constant table, with their values unchanged.

Each column is filled with a number of its own, and the nodes that only move values are run on that.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tfmeta.errors import OpError
from tfmeta.graph import bag_loops
from tfmeta.graph.operation import Operation
from tfmeta.graph.registers import Registers
from tfmeta.graph.standard import aten, casts, indexing, shapes
from tfmeta.tensors.arrays import Array

# These move the values of their first input, and the others say how.
_MOVERS = (
    shapes.identity,
    shapes.reshape,
    shapes.flatten,
    shapes.squeeze,
    shapes.squeeze_by_attribute,
    shapes.unsqueeze,
    shapes.unsqueeze_by_attribute,
    shapes.transpose,
    shapes.gather,
    shapes.slice_,
    shapes.slice_by_attributes,
    indexing.split,
    indexing.split_by_attribute,
    indexing.expand,
    indexing.tile,
)
_MEASURERS = (shapes.shape_of, indexing.size_of)
_BAGS = (aten.embedding_bag, bag_loops.embedding_bag)
_CASTS_THAT_KEEP_IDS = (np.int32, np.int64, np.uint32, np.uint64, np.float32, np.float64)


class Lookup(NamedTuple):
    """The node `label` finds the ids of these `columns` in a table of `rows` rows."""

    label: str
    rows: int
    columns: list[int]


def lookups(
    operations: Iterable[Operation], constants: Mapping[str, Array], numbered: Mapping[str, Array]
) -> Iterator[Lookup]:
    """`numbered` has a small array for each input, in which every value is the number of its column."""
    known, fixed, moved = {**constants, **numbered}, set(constants) - set(numbered), set(numbered)
    for operation in operations:
        inputs = [name for name in operation.inputs if name]
        if (axis := _table_axis(operation)) is not None and inputs[0] in fixed and inputs[1] in moved:
            with suppress(IndexError):  # Running the model reports an axis that the table lacks.
                yield Lookup(operation.label, known[inputs[0]].shape[axis], np.unique(known[inputs[1]]).tolist())
        elif all(name in known for name in inputs):
            results, are_moved = _followed(operation, {name: known[name] for name in inputs}, moved)
            known.update(results)
            moved.update(results if are_moved else ())
            fixed.update(results if fixed.issuperset(inputs) else ())


def _are_integers(arrays: Iterable[Array]) -> bool:
    """Sizes and positions are. Arithmetic on weights would be slow, and says nothing of ids."""
    return all(np.asarray(array).dtype.kind in "biu" for array in arrays)


def _table_axis(operation: Operation) -> int | None:
    """The axis of its first input that a lookup's second input indexes. None for any other operation."""
    if operation.function is shapes.gather:
        return int(operation.attributes.get("axis", 0))
    return 0 if operation.function in _BAGS else None


def _followed(operation: Operation, inputs: dict[str, Array], moved: set[str]) -> tuple[dict[str, Array], bool]:
    """The results that can be known without data, and whether they are column numbers."""
    function, own = operation.function, [name in moved for name in inputs]
    if function is casts.cast and own[0]:
        keeps = casts.DTYPES[operation.attributes["to"]] in _CASTS_THAT_KEEP_IDS
        return dict(zip(operation.outputs, inputs.values(), strict=True)) if keeps else {}, True
    moves = (function in _MOVERS and own[0] and not any(own[1:])) or (function is shapes.concat and all(own))
    is_known = function in _MEASURERS or (operation.foldable and not any(own) and _are_integers(inputs.values()))
    if moves or is_known:
        with suppress(OpError):  # The stand-ins may be too small for it.
            results = operation.apply(Registers(inputs))
            return {name: results[name] for name in operation.outputs if name}, moves
    return {}, False
