"""An expression of a schema, checked by its syntax tree before any data is read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tfmeta.columns import Kind
from tfmeta.errors import SchemaError
from tfmeta.paths import FeaturePath, dotted
from tfmeta.schema.model import CompiledFeature, CompiledSchema, first_of_each_name
from tfmeta.sql.connection import load_duckdb, quoted
from tfmeta.sql.functions import CLOCK_WORDS, function_name, objection, receiver_of
from tfmeta.sql.growth import GROWING_FUNCTIONS
from tfmeta.sql.syntax import TEXT_START, BadExpression, Node, children, descendants, tree_of
from tfmeta.wording import suggestion

_FORBIDDEN = {
    "SUBQUERY": "has a subquery, but may read only its own row; for `x = ANY(list)`, write `x IN list`",
    "WINDOW": "has a window function, but may read only its own row",
    "STAR": "has a * or COLUMNS(); name each column",
    "POSITIONAL_REFERENCE": "names a column by its position; use its name",
    "PARAMETER": "has a parameter, which nothing would fill",
    "DEFAULT": "has DEFAULT, which means nothing here",
}


@dataclass(frozen=True)
class Expression:
    """One SQL expression that reads nothing but features of its own row. It pickles.

    Attributes:
        owner: What errors call it, such as "the sql of rule 'paid'".
        sql: Its text in parentheses, which is safe to put into a query.
        reads: The features that it names, each once, in order.
        columns: The top-level features among or above those, each with the name that `sql` calls it by.
    """

    owner: str
    sql: str
    reads: tuple[FeaturePath, ...]
    columns: tuple[tuple[str, str], ...]


def parse_expression(text: str, schema: CompiledSchema, owner: str) -> Expression:
    """Raises SchemaError, which starts with `owner`, unless the text is one expression that the row alone decides."""
    load_duckdb(owner)
    walk = _Walk(schema)
    try:
        walk.visit(tree_of(text), frozenset())
    except BadExpression as error:
        raise SchemaError(f"{owner} {error}") from None
    except RecursionError:
        raise SchemaError(f"{owner} is nested too deeply; split it, or write a long chain of OR with IN") from None
    encoded = text.encode()
    for (start, length), name in sorted(walk.renamed.items(), reverse=True):
        encoded = encoded[:start] + name.encode() + encoded[start + length :]
    return Expression(owner, f"({encoded.decode()}\n)", tuple(walk.reads), tuple(walk.columns.items()))


class _Walk:
    """Visits a syntax tree, refuses what a row does not decide, and gathers the features that are read."""

    def __init__(self, schema: CompiledSchema) -> None:
        self._features = first_of_each_name(schema.features)
        self.reads: dict[FeaturePath, None] = {}
        self.columns: dict[str, str] = {}
        self.renamed: dict[
            tuple[int, int], str
        ] = {}  # New text, by the start and length of the bytes that it replaces.

    def visit(self, node: Node, variables: frozenset[str]) -> None:
        """`variables` are the parameters of the lambdas around the node, in lower case."""
        kind = node["class"]
        if kind in _FORBIDDEN:
            raise BadExpression(_FORBIDDEN[kind])
        if kind == "COLUMN_REF":
            self._read(node["column_names"], node, variables)
        elif kind == "LAMBDA" and node.get("syntax_type") != "SINGLE_ARROW":  # A lone arrow is JSON's operator.
            declared = (part for part in descendants(node["lhs"]) if part["class"] == "COLUMN_REF")
            self.visit(node["expr"], variables | {part["column_names"][0].lower() for part in declared})
        else:
            if kind == "FUNCTION":
                self._call(node, variables)
            for child in children(node):
                self.visit(child, variables)

    def _call(self, call: Node, variables: frozenset[str]) -> None:
        if found := objection(call):
            raise BadExpression(f"calls {function_name(call)}(), {found}")
        if receiver := receiver_of(call):
            if receiver[0].lower() in ("system", "main"):  # Such a call would pass by the cap on growing functions.
                if function_name(call) in GROWING_FUNCTIONS:
                    raise BadExpression(f"calls {'.'.join(receiver)}.{function_name(call)}(); leave out the prefix")
                if _named(receiver[0], self._features) is None:
                    return
            self._read(receiver, None, variables)
        lambdas = [child for child in children(call) if child["class"] == "LAMBDA"]
        if _grows(lambdas) and _grows(child for child in children(call) if child["class"] != "LAMBDA"):
            raise BadExpression("asks for too much: it makes a list or string for each item of a list that it makes")

    def _read(self, names: Sequence[str], node: Node | None, variables: frozenset[str]) -> None:
        if names[0].lower() in variables:
            return
        feature = self._top_level(names[0])
        alias = self.columns[feature.name] = self._alias(feature.name)
        if alias != feature.name:
            if node is None or "query_location_length" not in node:
                raise BadExpression(f"must pass {feature.name!r} as an argument, since another feature has its letters")
            place = node["query_location"] - TEXT_START, node["query_location_length"]
            self.renamed[place] = ".".join(map(quoted, [alias, *names[1:]]))
        for name in names[1:]:
            if feature.kind is not Kind.STRUCT:
                break
            fields = first_of_each_name(feature.children)
            if (field := _named(name, fields)) is None:
                missing = dotted((*feature.path, name))
                raise BadExpression(f"reads {missing!r}, which is no feature of the schema{suggestion(name, fields)}")
            feature = field
        self.reads[feature.path] = None

    def _top_level(self, name: str) -> CompiledFeature:
        if (feature := _named(name, self._features)) is not None:
            return feature
        if name.lower() in CLOCK_WORDS:
            raise BadExpression(f"reads the clock with {name}; to compare with the present, use time_constraints")
        advice = suggestion(name, self._features) or "; text goes in single quotes, and a lambda is `lambda x: ...`"
        raise BadExpression(f"reads {name!r}, which is no feature of the schema{advice}")

    def _alias(self, name: str) -> str:
        """DuckDB ignores case, so a feature that differs from an earlier one only in case needs another name."""
        place = [other for other in self._features if other.lower() == name.lower()].index(name)
        return f"{name} #{place + 1}" if place else name


def _named(name: str, features: dict[str, CompiledFeature]) -> CompiledFeature | None:
    """The feature of that name or, failing that, the first that differs only in the case of ASCII letters."""
    folded = name.encode().lower()
    return features.get(name) or next((f for f in features.values() if f.name.encode().lower() == folded), None)


def _grows(nodes: Iterable[Node]) -> bool:
    calls = (part for node in nodes for part in descendants(node) if part["class"] == "FUNCTION")
    return any(function_name(call) in GROWING_FUNCTIONS for call in calls)
