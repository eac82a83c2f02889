"""Transforms one value at a time, in plain Python. A step is a dict of its fields, with its kind under "kind"."""

import math
import statistics
from collections import Counter

import mmh3

REFUSED = object()


def text_of(value):
    return str(value).encode()


def values_in(cell):
    return [value for item in cell for value in values_in(item)] if isinstance(cell, list) else [cell]


def fitted(step, cells):
    """The step with what it learns from the cells, or None if it needs values and has none."""
    values = [value for value in values_in(cells) if value is not None and value is not REFUSED]
    if step["kind"] == "vocabulary":
        counts = Counter(map(text_of, values))
        frequent = [word for word in counts if counts[word] >= step["min_count"]]
        frequent.sort(key=lambda word: (counts[word], word), reverse=True)
        return step | {"words": frequent[: step["top_k"]]} if values else None
    if step["kind"] not in ("z_score", "min_max") and "statistic" not in step:
        return step
    if not (numbers := [value for value in values if math.isfinite(value)]):
        return None
    return step | {"mu": statistics.fmean(numbers), "sigma": statistics.pstdev(numbers), "range": sorted(numbers)}


def applied(step, cell):
    if step["kind"] == "pad":
        kept = cell[: step["length"]] if step["keep"] == "FIRST" else cell[-step["length"] :]
        padding = [step["value"]] * (step["length"] - len(kept))
        return kept + padding if step["side"] == "RIGHT" else padding + kept
    if isinstance(cell, list):
        return [applied(step, item) for item in cell]
    if cell is REFUSED:
        return cell
    is_missing = cell is None or cell != cell
    match step["kind"]:
        case "fill":
            return step.get("number", step.get("mu")) if is_missing else cell
        case "is_missing":
            return float(is_missing)
        case "hash" | "vocabulary":
            return _id(step, text_of(cell)) if cell is not None else 0 if step["reserved"] else None
    return None if cell is None else _number(step, cell)


def _id(step, word):
    hashed = mmh3.hash(word, signed=False)
    if step["kind"] == "hash":
        return step["reserved"] + hashed % step["buckets"]
    others = [("other", bucket) for bucket in range(step["oov_buckets"])]
    order = step["words"] + others if step["oov_last"] else others + step["words"]
    if word not in order and not others:
        return REFUSED
    return step["reserved"] + order.index(word if word in order else others[hashed % len(others)])


def _number(step, value):
    match step["kind"]:
        case "clip":
            return step["min"] if value < step["min"] else step["max"] if value > step["max"] else value
        case "log1p":
            return REFUSED if value <= -1 else math.log1p(value)
        case "bucketize":
            return len([boundary for boundary in step["boundary"] if boundary <= value or value != value])
        case "cast":
            return int(value) if math.isfinite(value) and value == int(value) else REFUSED
        case "z_score":
            return (value - step["mu"]) / (step["sigma"] or 1)
    least, most = step["range"][0], step["range"][-1]
    return value if not math.isfinite(value) else 0.5 if least == most else (value - least) / (most - least)


def expected(steps, learned_from, cells):
    """Each cell's result, None for an invalid row. None for all if a step has nothing to learn from."""
    is_refused = [False] * len(cells)
    for step in steps:
        if (step := fitted(step, learned_from)) is None:
            return None
        learned_from, cells = ([applied(step, cell) for cell in each] for each in (learned_from, cells))
        is_refused = [was or REFUSED in values_in(cell) for was, cell in zip(is_refused, cells, strict=True)]
    return [
        None if refused or None in values_in(cell) else cell for refused, cell in zip(is_refused, cells, strict=True)
    ]
