"""The Loops that torch exports for `nn.EmbeddingBag`, recognised node by node and run on the fused kernel.

Any other Loop stays unsupported. An empty bag gives zeros, as it does in torch.
"""

from typing import Any

import numpy as np

from tfmeta.errors import OpError
from tfmeta.graph.onnx_file import OnnxFile
from tfmeta.graph.operation import Operation
from tfmeta.graph.patterns import Capture, ConstantThat, Matcher, OneOf, Op, either, op
from tfmeta.ops import bags
from tfmeta.ops.operands import dense, integers, row_splits
from tfmeta.tensors import unchecked_ragged
from tfmeta.tensors.arrays import Array

# In the order of the parameters of `embedding_bag`.
_INPUTS = ("table", "ids", "starts", "count", "ends", "weights")
_TABLE, _IDS, _STARTS, _COUNT, _ENDS, _WEIGHTS = map(Capture, _INPUTS)
_ZEROS = either(ConstantThat(lambda value: not value.any()), op("Expand", either(0, [0]), Capture("row shape")))
_WEIGHTED_ROWS = op("Mul", op("Gather", _TABLE, _IDS), op("Unsqueeze", _WEIGHTS, [1]))
_TO_BOOL = 9


def _reduced(rows: Any, mean: Any = None, last_rows: Any = None, **attributes: Any) -> OneOf:
    modes = {
        "sum": op("ReduceSum", rows, [0], **attributes),
        "mean": mean or op("ReduceMean", rows, [0], **attributes),
        "max": op("ReduceMax", last_rows or rows, [0], **attributes),
    }
    return OneOf(modes, "mode")


def _if(condition: Any, then: Any, otherwise: Any) -> Op:
    return op("If", condition, then_branch=lambda: [then], else_branch=lambda: [otherwise])


def _traced_body(bag: Any, go_on: Any) -> list[Any]:
    """What the exporter of `dynamo=False` writes."""
    start, end = (op("Unsqueeze", op("Gather", bounds, bag), [0]) for bounds in (_STARTS, _ENDS))
    rows = op("Gather", _TABLE, op("Slice", _IDS, start, end, [0]))
    weighted = op("Mul", rows, op("Unsqueeze", op("Slice", _WEIGHTS, start, end, [0]), [1]))
    return [either(True, op("Cast", True, to=_TO_BOOL)), _reduced(either(rows, weighted), keepdims=0)]


def _scripted_bag(bag: Any) -> Op:
    """What the exporter of `dynamo=True` computes for one bag. It lets the last one run to the end of the ids."""
    place = op("Reshape", bag, [-1])
    start = op("Slice", _STARTS, place, op("Add", place, 1))
    end = op("Slice", _STARTS, op("Add", place, 1), op("Add", place, 2))
    rows, is_last = op("Slice", _WEIGHTED_ROWS, start, end), op("Equal", bag, op("Sub", _COUNT, 1))
    total = op("ReduceSum", rows, [0])
    length = op("Sub", either(op("Shape", Capture("given ids"), end=1), Capture("length")), start)
    as_float = either(*(op("Cast", length, to=number) for number in (1, 10, 11)))
    last_mean = _if(op("Greater", length, 0), op("Div", total, as_float), total)
    mean = _if(is_last, last_mean, op("ReduceMean", rows, [0]))
    last_rows = _if(is_last, op("Slice", _WEIGHTED_ROWS, start, Capture("id count")), rows)
    return _if(op("Equal", start, end), _ZEROS, _reduced(rows, mean, last_rows))


def _scripted_bag_with_padding(bag: Any) -> Op:
    """The same under `padding_idx`: an inner Loop lists the places of the other ids."""
    start, end = op("Gather", _STARTS, bag), op("Gather", _STARTS, op("Add", bag, 1))

    def listing(step: Any, go_on: Any, places: Any, place: Any) -> list[Any]:
        given = op("Gather", _IDS, place)
        own = _if(op("Less", given, 0), op("Add", given, Capture("table rows")), given)
        is_kept = op("Not", op("Equal", own, ConstantThat(lambda value: value.ndim == 0, "padding")))
        following = op("Add", place, 1)
        more = op("Concat", places, op("Reshape", place, [-1]))
        return [op("Less", following, end), _if(is_kept, more, places), following]

    kept = op("Loop", None, op("Less", start, end), [], start, body=listing)
    return _if(op("Equal", op("Size", kept), 0), _ZEROS, _reduced(op("Gather", _WEIGHTED_ROWS, kept)))


def _scripted_body(step: Any, go_on: Any, done: Any, bag: Any) -> list[Any]:
    following, pooled = op("Add", bag, 1), either(_scripted_bag(bag), _scripted_bag_with_padding(bag))
    return [op("Less", following, _COUNT), op("SequenceInsert", done, pooled), following]


_NO_BAGS_YET = either(op("SequenceEmpty"), *(op("SequenceEmpty", dtype=number) for number in (1, 10, 11)))
_SCRIPTED_LOOP = op("Loop", None, either(op("Less", 0, _COUNT), True), _NO_BAGS_YET, 0, body=_scripted_body)
_BAGS = either(op("Loop", _COUNT, True, body=_traced_body), op("ConcatFromSequence", _SCRIPTED_LOOP))


def fused_bags(file: OnnxFile) -> dict[str, Operation]:
    """For each value of the graph that is the result of such a Loop, the one operation that computes it."""
    fused = {}
    ends = [node for node in file.graph.node if node.op_type in ("Loop", "ConcatFromSequence") and node.output]
    matcher = Matcher(file, file.graph) if ends else None
    for node in ends:
        if matcher is not None and (found := matcher.match(_BAGS, node.output[0], {})) is not None:
            inputs = [found.get(role, "") for role in _INPUTS]
            attributes = {"mode": found["mode"], "padding": found.get("padding")}
            fused[node.output[0]] = Operation(embedding_bag, inputs, node.output[:1], attributes, name=node.name)
    return fused


def embedding_bag(
    table: Array,
    ids: Array,
    starts: Array,
    count: Array,
    ends: Array | None = None,
    weights: Array | None = None,
    *,
    mode: bags.Mode,
    padding: int | None,
) -> Array:
    """`count` bags of the ids. Without `ends`, `starts` has one entry more. The id `padding` is left out."""
    ids, starts, bag_count = integers("indices", ids), integers("offsets", starts), int(integers("count", count).item())
    splits = starts[: bag_count + 1]
    if ends is not None:
        splits = np.concatenate([starts[:1], integers("offsets", ends)[:bag_count]]) if bag_count else np.zeros(1, int)
        if not np.array_equal(splits[:-1], starts[:bag_count]):
            raise OpError("each bag must start where the one before it ends")
    splits = row_splits("offsets", np.minimum(splits, len(ids)), len(ids))
    if weights is not None and (dense("per_sample_weights", weights) == 1).all():
        weights = None  # One exporter writes ones where there are no weights.
    if padding is not None:
        kept = ids != padding
        splits = np.concatenate([[0], np.cumsum(kept)])[splits]
        ids, weights = ids[kept], None if weights is None else weights[kept]
    return bags.embedding_bag(table, unchecked_ragged(ids, (splits,)), mode, weights)
