"""From what a schema demands to a maker for each column."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator

from tfmeta.columns import Kind
from tfmeta.errors import SchemaError
from tfmeta.inference.generate.domains import Pools, distinct_span
from tfmeta.inference.generate.language import Sequences
from tfmeta.inference.generate.layouts import ListLayout, Needs, solutions
from tfmeta.inference.generate.makers import Maker, Structs
from tfmeta.inference.generate.style import Style, beyond_us
from tfmeta.inference.generate.values import Axis, Coordinates, RowLengths, Sampled, ValueMaker
from tfmeta.paths import SEQUENCE_COLUMN, FeaturePath, dotted
from tfmeta.schema.bounds import Multiples, narrowed
from tfmeta.schema.demands import SUM, TOTAL, VALUE, Demands, Quantity, Tangle
from tfmeta.schema.domains import FloatValues, LanguageValues
from tfmeta.schema.representations import source_paths
from tfmeta.wording import counted

_ONE = Multiples(1, 1)
_MAX_TRIES = 10_000


def plan(demands: Demands, style: Style, rows: int, lists: Collection[FeaturePath]) -> dict[str, Maker]:
    """A maker for each column. It narrows `demands`, which must have no conflicts. `lists` are meant to be lists."""
    return _Planner(demands, style).makers(rows, lists)


class _Planner:
    def __init__(self, demands: Demands, style: Style) -> None:
        self.demands, self.style, self.features = demands, style, demands.features
        self.pools = Pools(demands, style)
        self.children: defaultdict[FeaturePath, list[FeaturePath]] = defaultdict(list)
        for path in self.features:
            self.children[path[:-1]].append(path)
        self.tangles = {quantity: tangle for tangle in demands.tangles() for quantity in tangle.quantities}
        for tangle in {id(tangle): tangle for tangle in self.tangles.values()}.values():
            demands.spans.update(demands.narrowed(tangle) or {})
        self.values: dict[FeaturePath, ValueMaker] = {}
        self.needs: defaultdict[int, Needs] = defaultdict(lambda: Needs({}))
        self.layouts: dict[int, ListLayout] = {}

    def makers(self, rows: int, lists: Collection[FeaturePath]) -> dict[str, Maker]:
        self._align_cousins()
        self._plan_sequences()
        self._plan_coordinates()
        self._fix_nested_totals()
        self._choose_lengths(lists)
        for path in self.children[()]:
            self._reserve(path, rows, rows, in_a_list=False)
        return {path[-1]: self._maker(path) for path in self.children[()]}

    def _prefer(self, quantity: Quantity, span: Multiples) -> bool:
        """Narrow the quantity to the span, if that leaves any lengths."""
        demands = self.demands
        tangle = self.tangles.setdefault(quantity, Tangle([quantity], []))
        spans = {other: demands.span(other) for other in tangle.quantities}
        narrow = narrowed({**spans, quantity: spans[quantity].meet(span)}, tangle.links)
        demands.spans.update(narrow or {})
        return narrow is not None

    def _insist(self, quantity: Quantity, span: Multiples, reason: str) -> None:
        if not self._prefer(quantity, span):
            raise beyond_us(quantity[0], reason)

    def _align_cousins(self) -> None:
        """Where a composite's parts lie in different structs, give each row one of each, so that they line up."""
        for composite in self.demands.composites:
            if len({part[:-1] for part in composite.parts}) > 1:
                for struct in {part[:length] for part in composite.parts for length in range(1, len(part))}:
                    self.demands.never_null.add(struct)
                    for level in range(self.demands.depths[struct]):
                        reason = f"the parts of {dotted(composite.path)!r} lie in different lists of structs"
                        self._insist((struct, level), _ONE, reason)

    def _plan_sequences(self) -> None:
        for path, feature in self.features.items():
            if isinstance(domain := feature.domain, LanguageValues):
                as_text, total = feature.kind is Kind.BYTES, self.demands.total(path)
                sequences = Sequences(domain, as_text, distinct_span(feature), self.style.random(path, "values"))
                self._insist(total, sequences.total, "its sequences are too short to hold all their tokens at once")
                self._prefer(total, sequences.roomy)
                self.values[path] = sequences

    def _plan_coordinates(self) -> None:
        """Index features that share a value feature's lengths are made together, in the order of their axes."""
        sparse = [source_paths(tensor) for tensor in self.demands.tensors.values() if tensor.HasField("sparse_tensor")]
        sparse += [composite.parts for composite in self.demands.composites if composite.kind == "sparse"]
        for _, *indices in sorted(sparse, key=len, reverse=True):
            axes = [path for path in dict.fromkeys(indices) if self._is_index(path)]
            if axes:
                spans = [self._index_span(path) for path in axes]
                coordinates = Coordinates(spans, self.style.random(axes[0], "values"))
                self._prefer((axes[0], 0), Multiples(0, coordinates.cells))
                self.values.update({path: Axis(coordinates, axis) for axis, path in enumerate(axes)})

    def _is_index(self, path: FeaturePath) -> bool:
        feature = self.features[path]
        is_plain = feature.domain_field in (None, "domain", "int_domain", "bool_domain")
        is_free = path not in self.values and (path, SUM) not in self.demands.spans
        return is_plain and is_free and feature.kind is Kind.INT and self.demands.depths[path] == 1

    def _index_span(self, path: FeaturePath) -> Multiples:
        span, distinct = self.demands.span((path, VALUE)), distinct_span(self.features[path])
        span = span.meet(Multiples()) if span.most >= 0 else span
        return span.meet(Multiples(span.least, span.least + distinct.most - 1))

    def _fix_nested_totals(self) -> None:
        """Fix the outer lengths of nested lists whose total is bounded, so that only the innermost varies."""
        for path, depth in self.demands.depths.items():
            if (path, TOTAL) in self.demands.spans and not any(
                self._try_grid(path, *grid) for grid in self._grids(path)
            ):
                raise beyond_us(path, f"no {depth} lengths within its value_counts give the number of values needed")

    def _grids(self, path: FeaturePath) -> Iterator[tuple[int, ...]]:
        outer = [self.demands.span((path, level)) for level in range(self.demands.depths[path] - 1)]
        options = [[*itertools.islice(filter(None, range(s.least, s.most + 1, s.step)), 256), 0] for s in outer]
        return itertools.islice(itertools.product(*options), _MAX_TRIES)

    def _try_grid(self, path: FeaturePath, *outer: int) -> bool:
        total, lists, before = self.demands.span((path, TOTAL)), math.prod(outer), dict(self.demands.spans)
        inner = Multiples(-(-total.least // lists), total.most // lists) if lists else Multiples(0, -total.least)
        spans = [*(Multiples(length, length) for length in outer), inner]
        if all(self._prefer((path, level), span) for level, span in enumerate(spans)):
            return True
        self.demands.spans = before
        return False

    def _choose_lengths(self, lists: Collection[FeaturePath]) -> None:
        """Give one value to each feature that nothing suggests to be a list."""
        for path, feature in self.features.items():
            domain = feature.domain
            is_list = (
                path in lists
                or path in self.values
                or feature.value_counts
                or self.demands.depths[path] > 1
                or self.tangles[path, 0].links
                or (isinstance(domain, FloatValues) and domain.is_embedding)
            )
            is_one_cell = self.style.is_csv and feature.kind is Kind.BYTES and len(path) == 1
            if not is_list or path == (SEQUENCE_COLUMN,) or (is_one_cell and self.demands.span((path, 0)).most == 1):
                self._prefer((path, 0), _ONE)

    def _is_flat(self, path: FeaturePath) -> bool:
        tangle = self.tangles[path, 0]
        is_partitioned = any(level == SUM for _, level in tangle.quantities)
        is_single = self.demands.depths[path] == 1 and self.demands.span((path, 0))[:2] == (1, 1)
        return is_single and not is_partitioned and path[:-1] != (SEQUENCE_COLUMN,)

    def _wanted(self, path: FeaturePath) -> int:
        """How many values or structs the feature must have in all."""
        children = (max(self.features[child].min_count, self._wanted(child)) for child in self.children[path])
        return max(1, distinct_span(self.features[path]).least, *children)

    def _reserve(self, path: FeaturePath, entries: int, rows: int, in_a_list: bool) -> None:
        """Set the first entries aside to meet the feature's least counts. Raises if `entries` are too few."""
        feature, wanted, is_flat = self.features[path], self._wanted(path), self._is_flat(path)
        if entries and feature.min_count > entries:
            raise _too_few_rows(path, f"presence.min_count is {feature.min_count:,}", rows)
        # In a list of structs, a null flat field would be a null among the values of its ragged tensor.
        never_null = path in self.demands.never_null or path == (SEQUENCE_COLUMN,) or (is_flat and in_a_list)
        for level in range(self.demands.depths[path]):
            span, needs = self.demands.span((path, level)), self.needs[id(self.tangles[path, level])]
            needs.min_fraction = max(needs.min_fraction, 1 if level or never_null else feature.min_fraction)
            needs.present = max(needs.present, feature.min_count)
            full = min(entries, wanted)
            needs.full = max(needs.full, full)
            needs.lengths[path, level] = min(-(-wanted // max(full, 1)), span.most)
            entries = full * max(needs.lengths[path, level], span.least)
        if entries and (distinct := distinct_span(feature).least) > entries:
            raise _too_few_rows(path, f"unique_constraints.min is {distinct:,}", rows)
        for child in self.children[path]:
            self._reserve(child, entries, rows, in_a_list or not is_flat)

    def _maker(self, path: FeaturePath) -> Maker:
        layouts = [self._layout(self.tangles[path, level]) for level in range(self.demands.depths[path])]
        has_sums = (path, SUM) in self.demands.spans
        return Maker(path, layouts, self._is_flat(path), self._values(path, has_sums), has_sums)

    def _values(self, path: FeaturePath, has_sums: bool) -> ValueMaker:
        if self.features[path].kind is Kind.STRUCT:
            return Structs({child[-1]: self._maker(child) for child in self.children[path]})
        random = self.style.random(path, "values")
        if has_sums:
            return RowLengths(self.demands.span((path, VALUE)), random)
        return self.values.get(path) or Sampled(self.pools.of(path), distinct_span(self.features[path]), random)

    def _layout(self, tangle: Tangle) -> ListLayout:
        if id(tangle) not in self.layouts:
            needs, random = self.needs[id(tangle)], self.style.random(*tangle.quantities[0])
            spans = {quantity: self.demands.span(quantity) for quantity in tangle.quantities}
            if (found := solutions(spans, tangle.links, needs.lengths, random)) is None:
                reason = f"no lengths were found that meet all of these: {self.demands.reasons(tangle)}"
                raise beyond_us(tangle.quantities[0][0], reason)
            self.layouts[id(tangle)] = ListLayout(found, needs, random)
        return self.layouts[id(tangle)]


def _too_few_rows(path: FeaturePath, constraint: str, rows: int) -> SchemaError:
    return beyond_us(path, f"its {constraint}, which {counted(rows, 'row')} cannot reach; ask for more rows")
