"""Which steps learn in which pass over the data, and what each pass measures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tfmeta.columns import Columns, Mask
from tfmeta.errors import DataError, SchemaError, UsageError
from tfmeta.proto import Transform
from tfmeta.tensors.arrays import size_name
from tfmeta.transforms.compiler import Chain, Transforms
from tfmeta.transforms.derivation import run_steps
from tfmeta.transforms.inputs import SeenTypes
from tfmeta.transforms.lexicon import MAX_DISTINCT_BYTES, MAX_DISTINCT_VALUES, Lexicon
from tfmeta.transforms.measures import Measure, WordCounts
from tfmeta.transforms.steps.base import Learned, Step
from tfmeta.transforms.steps.vocabulary import Vocabulary
from tfmeta.transforms.stored import FittedReader, lesson_key
from tfmeta.transforms.values import Values, ValueType

# A transform's name, and the position of one of its inputs.
ChainId = tuple[str, int]
Chains = dict[ChainId, Chain]


class StepId(NamedTuple):
    chain: ChainId
    position: int


# The steps that learn one thing together: those of a shared vocabulary, or else just one.
Lesson = tuple[StepId, ...]


def chains_of(transforms: Transforms) -> Chains:
    return {
        (name, place): chain for name, each in transforms.by_name.items() for place, chain in enumerate(each.chains)
    }


def plan_passes(chains: Chains, extend: bool) -> list[list[Lesson]]:
    """The lessons of each pass. A step can learn once all the steps before it have. There is at least one pass."""
    grouped: dict[str | StepId, list[StepId]] = {}
    for chain_id, chain in chains.items():
        for position, step in enumerate(chain.steps):
            if step.needs_fit or (extend and _can_grow(chain, position)):
                own = StepId(chain_id, position)
                grouped.setdefault(_shared_name(step) or own, []).append(own)
    waiting, passes = [tuple(steps) for steps in grouped.values()], []
    while waiting:
        first: dict[ChainId, int] = {}
        for chain_id, position in sorted(step for lesson in waiting for step in lesson):
            first.setdefault(chain_id, position)
        ready = [lesson for lesson in waiting if all(first[step.chain] == step.position for step in lesson)]
        if not ready:
            name = waiting[0][0].chain[0]
            raise SchemaError(f"transform {name!r} has a shared vocabulary that would learn from its own ids")
        passes.append(ready)
        waiting = [lesson for lesson in waiting if lesson not in ready]
    return passes or [[]]


def _shared_name(step: Step) -> str:
    return step.shared_name if isinstance(step, Vocabulary) else ""


def _can_grow(chain: Chain, position: int) -> bool:
    step = chain.steps[position]
    if not isinstance(step, Vocabulary) or position not in chain.learned:
        return False
    if step.oov_last:
        raise UsageError(
            f"transform {chain.definition.name!r} cannot be extended, since with oov_last new values would move the "
            "ids of its other buckets; fit it afresh"
        )
    return True


def carried_over(chains: Chains, reader: FittedReader) -> Chains:
    """For extending: a vocabulary whose top_k or min_count was edited keeps what it learned, as do later steps.

    Any other edit to a fitted step would change its results, and is refused.
    """
    earlier = {(lesson.of.name, _growth_key(lesson.of)): lesson for lesson in reader.lessons.values()}
    fitted_inputs = {(each.of.name, tuple(each.of.input), each.of.sql, len(each.of.step)) for each in earlier.values()}
    carried = dict(chains)
    for chain_id, chain in chains.items():
        name, inputs, sql = chain.definition.name, tuple(chain.definition.input), chain.definition.sql
        last_fitted = max((steps for *each, steps in fitted_inputs if each == [name, inputs, sql]), default=0)
        for position in (position for position, step in enumerate(chain.steps) if step.needs_fit):
            if (lesson := earlier.get((name, _growth_key(chain.up_to(position))))) is not None:
                carried[chain_id] = carried[chain_id].with_learned(position, reader.learned(lesson))
            elif last_fitted and last_fitted - 1 not in carried[chain_id].learned:
                raise UsageError(
                    f"transform {name!r} was edited since it was fitted, so extending cannot keep its values; "
                    "only top_k and min_count may change. Undo the edit, or fit afresh"
                )
    return _with_shared_lexicons(carried)


def _growth_key(definition: Transform) -> bytes:
    loosened = Transform()
    loosened.CopyFrom(definition)
    for step in loosened.step:
        if step.HasField("vocabulary"):
            step.vocabulary.ClearField("top_k")
            step.vocabulary.ClearField("min_count")
    return lesson_key(loosened)


def _with_shared_lexicons(chains: Chains) -> Chains:
    """A new step that names a fitted vocabulary starts from its values."""
    lexicons = {
        _shared_name(chain.steps[at]): known for chain in chains.values() for at, known in chain.learned.items()
    }
    for chain_id, chain in chains.items():
        for position, step in enumerate(chain.steps):
            if step.needs_fit and (name := _shared_name(step)) and name in lexicons:
                chains[chain_id] = chains[chain_id].with_learned(position, lexicons[name])
    return chains


@dataclass(frozen=True)
class Pass:
    """The lessons of one pass, with the chains as they are fitted so far. `taken` has the type of each one's input."""

    lessons: Sequence[Lesson]
    chains: Chains
    taken: Mapping[ChainId, ValueType]
    seen: SeenTypes

    def measure(self, columns: Columns, invalid: Mask | None, has_only_lists: bool) -> list[Measure]:
        """The measure of each lesson, over the rows that are not invalid."""
        measures = []
        with np.errstate(all="ignore"):
            for lesson in self.lessons:
                whole, *others = (self._measure(step, columns, invalid, has_only_lists) for step in lesson)
                for other in others:
                    whole = whole.merge(other)
                measures.append(whole)
        return measures

    def _measure(self, step: StepId, columns: Columns, invalid: Mask | None, has_only_lists: bool) -> Measure:
        chain = self.chains[step.chain]
        values = chain.input.read(columns, self.taken[step.chain], self.seen, has_only_lists)
        return chain.steps[step.position].measure(_without(run_steps(values, chain.steps[: step.position]), invalid))

    def merge(self, earlier: Sequence[Measure], later: Sequence[Measure]) -> list[Measure]:
        merged = [first.merge(second) for first, second in zip(earlier, later, strict=True)]
        for lesson, measure in zip(self.lessons, merged, strict=True):
            if isinstance(measure, WordCounts):
                _check_size(lesson, len(measure.table), measure.table.text_size)
        return merged

    def learn(self, measures: list[Measure]) -> Iterator[tuple[Lesson, Learned]]:
        """What each lesson has learned. It empties the list, so that each measure's memory is freed after its turn."""
        for lesson in self.lessons:
            yield lesson, self._learned(lesson, measures.pop(0))

    def _learned(self, lesson: Lesson, measure: Measure) -> Learned:
        chain = self.chains[lesson[0].chain]
        step, name = chain.steps[lesson[0].position], chain.definition.name
        if step.needs_fit and not measure.count:
            raise DataError(
                f"transform {name!r} has no value to fit its {step.name} on: no valid row has one in "
                f"{chain.input.label!r}, apart from nulls, NaN, infinities and values that a step refuses"
            )
        if isinstance(measure, WordCounts):
            _check_size(lesson, len(measure.table), measure.table.text_size)
        learned = step.learn(measure)
        if isinstance(learned, Lexicon):
            _check_size(lesson, len(learned), learned.text_size)
        elif not np.isfinite(learned).all():
            raise DataError(f"transform {name!r} has values too large to fit its {step.name} on; put a clip before it")
        return learned


def _without(values: Values, rows: Mask | None) -> Values:
    """The values, with those of some rows marked as refused."""
    if rows is None:
        return values
    items = values.items_in(rows)
    return replace(values, refused=items if values.refused is None else items | values.refused)


def _check_size(lesson: Lesson, values: int, text_size: int) -> None:
    if values > MAX_DISTINCT_VALUES or text_size > MAX_DISTINCT_BYTES:
        raise DataError(
            f"transform {lesson[0].chain[0]!r} has too many distinct values for a vocabulary: the limit is "
            f"{MAX_DISTINCT_VALUES:,}, of {size_name(MAX_DISTINCT_BYTES)} in all; use a hash step, which needs no table"
        )


def with_lesson(chains: Chains, lesson: Lesson, learned: Learned) -> Chains:
    """The chains after a lesson. A shared vocabulary also reaches its steps outside the lesson's environment."""
    name = _shared_name(chains[lesson[0].chain].steps[lesson[0].position])
    taught = dict(chains)
    for chain_id, chain in chains.items():
        for position, step in enumerate(chain.steps):
            if (chain_id, position) in lesson or (name and position in chain.learned and _shared_name(step) == name):
                taught[chain_id] = taught[chain_id].with_learned(position, learned)
    return taught
