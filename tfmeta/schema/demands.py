"""What a schema and its tensors together demand of the lengths of lists, and of the integers in them.

One feature's constraints may each be sound and still leave no data: a value_count of at most 3 under a dense
tensor of 4, say. Lint reports such conflicts, and generate builds its rows inside what is left.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from tfmeta.columns import Kind, LogicalType
from tfmeta.findings import Anomaly
from tfmeta.paths import SEQUENCE_COLUMN, FeaturePath, dotted
from tfmeta.proto import TensorRepresentation
from tfmeta.schema.bounds import UNBOUNDED, Link, Multiples, narrowed
from tfmeta.schema.constraints import exact_number
from tfmeta.schema.domains import BoolValues, FloatValues, IntValues, LanguageValues, SequenceLimits
from tfmeta.schema.model import CompiledFeature, CompiledSchema
from tfmeta.schema.representations import source_paths
from tfmeta.wording import between, counted

# A number that a feature has: the length of its lists at a level (0 is the outermost), or one of these.
Quantity = tuple[FeaturePath, int]
TOTAL = -1  # How many values nested lists hold in all.
VALUE = -2  # Each of its integers.
SUM = -3  # The sum of a list of row lengths.

INT64 = Multiples(-(2**63), 2**63 - 1)


def span_of(least: int | None, most: int | None, within: Multiples) -> Multiples:
    """The integers between two bounds. Where there is no bound, the end of `within` serves."""
    return Multiples(within.least if least is None else least, within.most if most is None else most)


@dataclass(frozen=True, slots=True)
class Tangle:
    """Quantities that depend on one another, and on no others."""

    quantities: list[Quantity]
    links: list[Link[Quantity]]


class Demands:
    """The demands on `features`. Composites and tensors that read any other feature are left out."""

    def __init__(
        self,
        schema: CompiledSchema,
        features: Mapping[FeaturePath, CompiledFeature],
        tensors: Mapping[str, TensorRepresentation],
    ) -> None:
        self.features = features
        self.spans: dict[Quantity, Multiples] = {}
        self.links: list[Link[Quantity]] = []
        self.never_null: set[FeaturePath] = set()
        self.composites = [
            found for found in schema.checked_composites if all(part in features for part in found.parts)
        ]
        self.tensors = {
            name: tensor for name, tensor in tensors.items() if all(path in features for path in source_paths(tensor))
        }
        self._reasons: defaultdict[Quantity, list[str]] = defaultdict(list)
        self.depths = self._depths()
        for path, feature in features.items():
            self._add_sizes(path, feature)
            self._add_domain(path, feature)
        for composite in self.composites:
            self._tie(composite.parts, 0, f"{composite.kind} feature {dotted(composite.path)!r} needs equal lengths")
        for name, tensor in self.tensors.items():
            self._add_cells(f"tensor {name!r}", tensor)
        for path in [path for path, level in self.spans if level == TOTAL]:
            levels = [self.spans[path, level] for level in range(self.depths[path])]
            least, most = math.prod(span.least for span in levels), math.prod(span.most for span in levels)
            reason = f"the lists of {dotted(path)!r} hold a total {between(least, most if most < UNBOUNDED else None)}"
            self.limit((path, TOTAL), Multiples(least, most), reason)
        # Last, since a partition depends on all that is known of its row lengths.
        for name, tensor in self.tensors.items():
            if tensor.HasField("ragged_tensor"):
                self._add_partitions(f"tensor {name!r}", tensor)

    def span(self, quantity: Quantity) -> Multiples:
        return self.spans.get(quantity, INT64 if quantity[1] == VALUE else Multiples())

    def limit(self, quantity: Quantity, span: Multiples, reason: str) -> None:
        self.spans[quantity] = self.span(quantity).meet(span)
        self._reasons[quantity].append(reason)

    def innermost(self, path: FeaturePath) -> Quantity:
        return path, self.depths[path] - 1

    def total(self, path: FeaturePath) -> Quantity:
        return path, TOTAL if self.depths[path] > 1 else 0

    def tangles(self) -> list[Tangle]:
        """The groups of quantities that depend on one another. Each quantity with a demand is in one group."""
        tangle_of = {quantity: Tangle([quantity], []) for quantity in self.spans}
        for link in self.links:
            kept, joined = tangle_of[link.parts], tangle_of[link.whole]
            kept.links.append(link)
            if joined is not kept:
                kept.quantities.extend(joined.quantities)
                kept.links.extend(joined.links)
                tangle_of.update(dict.fromkeys(joined.quantities, kept))
        return list({id(tangle): tangle for tangle in tangle_of.values()}.values())

    def narrowed(self, tangle: Tangle) -> dict[Quantity, Multiples] | None:
        return narrowed({quantity: self.spans[quantity] for quantity in tangle.quantities}, tangle.links)

    def reasons(self, tangle: Tangle) -> str:
        return "; ".join(dict.fromkeys(reason for quantity in tangle.quantities for reason in self._reasons[quantity]))

    def conflicts(self) -> Iterator[Anomaly]:
        for tangle in self.tangles():
            if self.narrowed(tangle) is None:
                message = f"no value can meet all of these: {self.reasons(tangle)}"
                yield Anomaly(tangle.quantities[0][0], "INVALID_SCHEMA_SPECIFICATION", message, hint="loosen one")

    def _depths(self) -> dict[FeaturePath, int]:
        """How many levels of lists each feature has. Where the schema does not say, the fewest that serve."""
        depths = {
            path: len(feature.value_counts) or (2 if path[:-1] == (SEQUENCE_COLUMN,) else 1)
            for path, feature in self.features.items()
        }
        for paths in map(source_paths, self.tensors.values()):
            deepest = max((depths[path] for path in paths), default=1)
            depths.update({path: deepest for path in paths if not self.features[path].value_counts})
        return depths

    def _add_sizes(self, path: FeaturePath, feature: CompiledFeature) -> None:
        name = repr(dotted(path))
        self.spans.update({(path, level): Multiples() for level in range(self.depths[path])})
        for level, count in enumerate(feature.value_counts):
            reason = f"{name} has a value_count {between(count.min, count.max)}"
            self.limit((path, level), span_of(count.min, count.max, Multiples()), reason)
        if feature.shape is not None:
            size = math.prod(feature.shape)
            self.limit(self.total(path), Multiples(size, size), f"the shape of {name} has {counted(size, 'value')}")
            self.never_null.add(path)

    def _add_domain(self, path: FeaturePath, feature: CompiledFeature) -> None:
        name, domain = repr(dotted(path)), feature.domain
        if feature.logical_type is LogicalType.BOOLEAN:
            self.limit((path, VALUE), Multiples(0, 1), f"{name} is a BOOLEAN")
        if feature.kind is Kind.INT and (limits := feature.decimal_constraints) is not None:
            least, most = (exact_number(text or "") for text in (limits.min, limits.max))
            whole = None if least is None else math.ceil(least), None if most is None else math.floor(most)
            self.limit((path, VALUE), span_of(*whole, INT64), f"{name} has decimal_constraints {between(*whole)}")
        if isinstance(domain, IntValues):
            reason = f"{name} has an int_domain {between(domain.min, domain.max)}"
            self.limit((path, VALUE), span_of(domain.min, domain.max, INT64), reason)
        elif isinstance(domain, BoolValues) and feature.kind is Kind.INT:
            self.limit((path, VALUE), Multiples(0, 1), f"{name} has a bool_domain")
        elif isinstance(domain, FloatValues) and domain.embedding_dim > 0:
            reason = f"{name} has an embedding_dim of {domain.embedding_dim:,}"
            self.limit(self.innermost(path), Multiples(step=domain.embedding_dim), reason)
        elif isinstance(domain, LanguageValues):
            self._add_language(path, domain)

    def _add_language(self, path: FeaturePath, domain: LanguageValues) -> None:
        lengths = domain.sequence_length_constraints or SequenceLimits()
        least, most = lengths.min_sequence_length, lengths.max_sequence_length
        if least or most is not None:
            may_pad = lengths.excluded_int_value or lengths.excluded_string_value
            reason = f"{dotted(path)!r} has a sequence length {between(least, most)}"
            self.limit(self.total(path), span_of(least, None if may_pad else most, Multiples()), reason)
        uses = {use.token: use.min_per_sequence for use in domain.token_constraints}
        if (needed := sum(max(count, 0) for count in uses.values())) > 0:
            reason = f"the token_constraints of {dotted(path)!r} need {counted(needed, 'token')}"
            self.limit(self.total(path), Multiples(needed), reason)

    def _add_cells(self, label: str, tensor: TensorRepresentation) -> None:
        paths = source_paths(tensor)
        if tensor.HasField("dense_tensor"):
            shape = [dim.size for dim in tensor.dense_tensor.shape.dim]
            size = math.prod(shape)
            for level, length in enumerate(shape if len(shape) == self.depths[paths[0]] > 1 else ()):
                self.limit((paths[0], level), Multiples(length, length), f"{label} needs lists nested as {shape}")
            self.limit(self.total(paths[0]), Multiples(size, size), f"{label} needs {counted(size, 'value')}")
            if not tensor.dense_tensor.HasField("default_value"):
                self.never_null.add(paths[0])
        elif tensor.HasField("sparse_tensor"):
            self._tie(paths, 0, f"{label} needs an index for each value")
            for path, dim in zip(paths[1:], tensor.sparse_tensor.dense_shape.dim, strict=False):
                if dim.size == 0:
                    self.limit((path, 0), Multiples(0, 0), f"{label} has a dimension of 0")
                else:
                    last = None if dim.size < 0 else dim.size - 1
                    reason = f"{label} needs indices {between(0, last)}"
                    self.limit((path, VALUE), Multiples(0, UNBOUNDED if last is None else last), reason)

    def _add_partitions(self, label: str, tensor: TensorRepresentation) -> None:
        """Add the demands of a ragged tensor's partitions, from the innermost outward."""
        divided, *sides = source_paths(tensor)
        group = 1
        for partition in reversed(tensor.ragged_tensor.partition):
            if partition.HasField("row_length"):
                self._add_row_lengths(label, lengths := sides.pop(), divided, group)
                divided, group = lengths, 1
            else:
                group *= max(partition.uniform_row_length, 1)
                reason = f"{label} divides {dotted(divided)!r} into groups of {group:,}"
                self.limit(self.innermost(divided), Multiples(step=group), reason)

    def _add_row_lengths(self, label: str, lengths: FeaturePath, divided: FeaturePath, group: int) -> None:
        reason = f"{label} needs {dotted(lengths)!r} to add up to the length of {dotted(divided)!r}"
        self.limit((lengths, VALUE), Multiples(), f"{label} needs row lengths of at least 0")
        self.limit((lengths, SUM), Multiples(), reason)
        self._reasons[lengths, SUM] += self._reasons[lengths, VALUE][:-1]
        if not (each := self.span((lengths, VALUE))).is_empty:
            self.links.append(Link(self.innermost(lengths), (lengths, SUM), each.least, each.most))
        self.links.append(Link((lengths, SUM), self.innermost(divided), group, group))
        if self.depths[lengths] != self.depths[divided]:
            self.limit((lengths, SUM), Multiples(1, 0), "their value counts give them different depths")
        for level in range(min(self.depths[lengths], self.depths[divided]) - 1):
            self._tie((divided, lengths), level, reason)

    def _tie(self, paths: Iterable[FeaturePath], level: int, reason: str) -> None:
        first, *others = paths
        self._reasons[first, level].append(reason)
        self.links.extend(Link((first, level), (other, level)) for other in others)
