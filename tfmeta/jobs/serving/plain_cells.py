"""One value of a request, typed and held to its feature's screen in plain Python. See `plain_requests`."""

import sys
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np

from tfmeta._native.screen import Screen
from tfmeta.columns import Kind, LogicalType
from tfmeta.io.request import Expected
from tfmeta.jobs.serving.widths import time_count
from tfmeta.transforms.one_row import Cell
from tfmeta.transforms.steps.base import NotPlain
from tfmeta.transforms.values import INT64, integer_range
from tfmeta.validation.compiled import FeaturePlan
from tfmeta.validation.rule import FeatureRule
from tfmeta.validation.rules.presence import Presence
from tfmeta.validation.rules.sizes import Shape

_LONGEST = 4096  # A longer list is typed faster as a column.
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)

Typer = Callable[[Any], Any]


def cell_reader(expected: Expected, plan: FeaturePlan | None) -> Callable[[Any], Cell]:
    """A function that gives a request's value as a cell, or raises NotPlain unless it surely breaks no rule."""
    screen, rules = Screen(), () if plan is None else plan.rules
    is_screened = all(rule.narrow(screen) for rule in rules) and (expected.levels or 1) == 1
    typed = _typer(expected, screen) if is_screened else _not_plain
    shortest, longest = screen.shortest, min(screen.longest, _LONGEST)
    allows_null = not any(map(_refuses_nulls, rules))
    allows_scalar = shortest <= 1 <= longest and not expected.depth

    def read(value: Any) -> Cell:
        if type(value) is list:
            if typed is not _not_plain and shortest <= len(value) <= longest:
                return list(map(typed, value))
        elif value is None:
            if allows_null:
                return None
        elif allows_scalar:
            return typed(value)
        raise NotPlain

    return read


def _refuses_nulls(rule: FeatureRule) -> bool:
    """A null under a fixed shape is left to the tensor that reads it, as in `materialize`."""
    if isinstance(rule, Presence):
        return rule.min_fraction == 1
    return rule.blames_nulls and not isinstance(rule, Shape)


def _not_plain(value: Any) -> Any:
    raise NotPlain


def _typer(expected: Expected, screen: Screen) -> Typer:
    if expected.verbatim or expected.takes_iso_times or screen.logical not in (None, expected.logical):
        return _not_plain
    if expected.kind is Kind.BYTES:
        return _string_typer(screen) if screen.form is None else _not_plain
    if expected.kind is Kind.FLOAT and expected.logical is None and expected.dtype != "float16":
        return _float_typer(screen, expected.dtype == "float32")
    if expected.kind is Kind.INT and expected.logical in (None, LogicalType.BOOLEAN, LogicalType.TIMESTAMP):
        return _integer_typer(screen, expected)
    return _not_plain


def _string_typer(screen: Screen) -> Typer:
    """Either raises TypeError for what is no string."""
    if screen.words is None:
        return str.encode
    domain = screen.words.values
    words = frozenset(map(str.encode, domain) if isinstance(domain, list) else domain.to_pylist())

    def typed(value: Any) -> bytes:
        if (word := str.encode(value)) not in words:
            raise NotPlain
        return word

    return typed


def _float_typer(screen: Screen, is_narrow: bool) -> Typer:
    largest = _LARGEST_FLOAT32 if is_narrow else sys.float_info.max
    low, high = max(screen.low, -largest), min(screen.high, largest)

    def typed(value: Any) -> float:
        if type(value) is not float and type(value) is not int:
            raise NotPlain
        number = array("f", [float(value)])[0] if is_narrow else float(value)
        if not low <= number <= high:
            raise NotPlain
        return number

    return typed


def _integer_typer(screen: Screen, expected: Expected) -> Typer:
    is_boolean, is_spelled = expected.logical is LogicalType.BOOLEAN, expected.logical is LogicalType.TIMESTAMP
    least, most = integer_range(np.dtype(np.bool_ if is_boolean else expected.dtype or INT64))
    least = least if screen.least is None else max(least, screen.least)
    most = most if screen.most is None else min(most, screen.most)
    unit, takes_booleans = expected.unit, not (expected.counts or is_spelled or expected.dtype == "uint64")

    def typed(value: Any) -> int:
        if type(value) is str and unit is not None:
            value = time_count(value, unit, usual_only=True)
        elif type(value) is bool and takes_booleans:
            value = int(value)
        elif is_spelled:
            raise NotPlain
        if type(value) is not int or not least <= value <= most:
            raise NotPlain
        return value

    return typed
