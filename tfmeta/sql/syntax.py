"""DuckDB's syntax tree of an expression, and what its catalog says of the functions in it."""

import json
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from tfmeta.sql.sessions import borrowed_session

Node = dict[str, Any]

_SERIALIZE = "SELECT json_serialize_sql(?, skip_null := true, skip_empty := true, skip_default := true)"
_BEFORE, _AFTER = "SELECT (", "\n)"  # The line end closes a trailing comment.
TEXT_START = len(_BEFORE)  # Where the expression starts in the statement that a node's `query_location` counts in.


class BadExpression(Exception):
    """Its message completes "the expression ...", as in "has a subquery"."""


class Overload(NamedTuple):
    """One signature of a function. `kind` is "scalar", "macro" or "aggregate", and only a macro has a `definition`."""

    kind: str
    parameters: list[str]
    stability: str | None
    definition: str | None


@lru_cache(maxsize=256)
def tree_of(text: str) -> Node:
    """The tree of a text that is exactly one expression. Callers share it, and must not change it.

    It must parse both bare and in parentheses: `a FROM t` does only the first, and `a) OR (b` only the second.
    """
    if "\0" in text:
        raise BadExpression("has a NUL character")
    if not text.strip():
        raise BadExpression("is empty")
    bare, enclosed = _parsed(f"SELECT {text}"), _parsed(_BEFORE + text + _AFTER)
    if bare["error"]:
        if not enclosed["error"] and _selected(enclosed)[0]["class"] == "SUBQUERY":
            raise BadExpression("is a query; write only the expression, without SELECT or FROM")
        raise BadExpression(f"cannot be parsed: {bare['error_message'].splitlines()[0]}")
    if len(bare["statements"]) > 1:
        raise BadExpression("has a second statement; write one expression")
    if enclosed["error"] or len(_selected(bare)) != 1:
        raise BadExpression("is more than one expression; leave out any alias, clause, comma or semicolon")
    return _selected(enclosed)[0]


def _parsed(statement: str) -> Node:
    with borrowed_session() as session:
        serialized = session.connection.execute(_SERIALIZE, [statement]).fetchall()[0][0]
    parsed: Node = json.loads(serialized)
    return parsed


def _selected(parsed: Node) -> list[Node]:
    selected: list[Node] = parsed["statements"][0]["node"].get("select_list", [])
    return selected


def children(holder: Node | list[Any]) -> Iterator[Node]:
    """The expressions directly under a node, in the order in which they are serialized."""
    for value in holder.values() if isinstance(holder, dict) else holder:
        if isinstance(value, dict) and "class" in value:
            yield value
        elif isinstance(value, dict | list):
            yield from children(value)


def descendants(node: Node) -> Iterator[Node]:
    """A node, and all below it."""
    yield node
    for child in children(node):
        yield from descendants(child)


@cache
def catalog() -> dict[str, list[Overload]]:
    """The functions that an expression could call, by their names in lower case."""
    query = """
        SELECT lower(function_name), function_type, parameters, stability, macro_definition FROM duckdb_functions()
        WHERE database_name = 'system' AND function_type IN ('scalar', 'macro', 'aggregate')
    """
    functions: dict[str, list[Overload]] = {}
    with borrowed_session() as session:
        for name, *overload in session.connection.execute(query).fetchall():
            functions.setdefault(name, []).append(Overload(*overload))
    return functions
