"""Which functions an expression may call: those whose result is fixed by one row."""

from functools import cache

from tfmeta.sql.syntax import Node, catalog, descendants, tree_of
from tfmeta.wording import suggestion

# Written without parentheses, these parse as columns.
CLOCK_WORDS = frozenset({"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"})

_UNFIXED = "whose result is not fixed by the row"
_ACROSS_ROWS = "which works across rows"
# DuckDB's catalog does not tell these from `year`, which it also calls unstable because it reads the time zone.
_READ_THE_SESSION = frozenset(
    {"current_setting", "current_schemas", "getvariable", "in_search_path", "json_serialize_plan", "version"}
)
# DuckDB's binder knows these by name, and its catalog does not list them.
_BUILT_IN = frozenset({"coalesce", "ifnull", "try", "date"})
_MAKE_ROWS = frozenset({"unnest", "unlist"})


def function_name(call: Node) -> str:
    return str(call["function_name"]).lower()


def receiver_of(call: Node) -> list[str]:
    """The names before the dot in a call such as `a.b.lower()`, which passes `a.b` as the first argument."""
    names = [call[part] for part in ("catalog", "schema") if call.get(part)]
    return list(call["qualified_name"]["path"][:-1]) if "qualified_name" in call else names


def objection(call: Node) -> str | None:
    """Why a call is not allowed, in words that follow "calls f(), ". None if it is."""
    if call.get("is_operator"):
        return None
    return _objection(function_name(call), len(call.get("arguments", ())) + bool(receiver_of(call)))


@cache
def _objection(name: str, argument_count: int) -> str | None:
    if name in _MAKE_ROWS:
        return "which makes several rows of one"
    if name in _READ_THE_SESSION or (name, argument_count) == ("age", 1):  # With one argument, it counts to today.
        return _UNFIXED
    if name in _BUILT_IN:
        return None
    if name not in catalog() or name.startswith("__"):
        return f"which is no function of one row in DuckDB{suggestion(name, catalog())}"
    overloads = catalog()[name]
    if all(overload.kind == "aggregate" for overload in overloads):
        return _ACROSS_ROWS
    for overload in overloads:
        if overload.definition is not None:
            if found := _objection_to_macro(name, overload.definition):
                return found
        elif overload.stability == "VOLATILE" or (overload.stability != "CONSISTENT" and not overload.parameters):
            return _UNFIXED
    return None


def _objection_to_macro(name: str, definition: str) -> str | None:
    for node in descendants(tree_of(definition)):
        if node["class"] in ("SUBQUERY", "WINDOW"):
            return _ACROSS_ROWS
        if node["class"] == "COLUMN_REF" and node["column_names"][0].lower() in CLOCK_WORDS:
            return _UNFIXED
        if node["class"] == "FUNCTION" and function_name(node) != name and (found := objection(node)):
            return found
    return None
