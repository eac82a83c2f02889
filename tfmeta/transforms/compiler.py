"""From a schema's transforms and its fitted part to frozen steps. No other module reads those messages."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace

from tfmeta.errors import Error, MissingExtraError, SchemaError
from tfmeta.paths import FeaturePath
from tfmeta.proto import Fitted, Transform, TransformStep
from tfmeta.schema.model import CompiledSchema
from tfmeta.transforms.inputs import FeatureInput, InputKey, SeenTypes, SqlInput, TransformInput, kind_of
from tfmeta.transforms.steps.base import Learned, Step
from tfmeta.transforms.steps.pad import Pad
from tfmeta.transforms.steps.table import STEPS
from tfmeta.transforms.steps.vocabulary import Vocabulary
from tfmeta.transforms.stored import FittedReader, damaged, lesson_key
from tfmeta.transforms.values import UnsuitedError, ValueType
from tfmeta.wording import listed


@dataclass(frozen=True)
class Chain:
    """One input of a transform, with the steps as they are fitted to it.

    `learned` has what each fitted step learned, by its position. `definition` is the transform with only this input.
    """

    input: TransformInput
    steps: tuple[Step, ...]
    learned: Mapping[int, Learned]
    definition: Transform

    def up_to(self, position: int) -> Transform:
        """The definition without the steps after this one."""
        shorter = Transform()
        shorter.CopyFrom(self.definition)
        del shorter.step[position + 1 :]
        return shorter

    def with_learned(self, position: int, learned: Learned) -> "Chain":
        steps = (*self.steps[:position], self.steps[position].fitted(learned), *self.steps[position + 1 :])
        return replace(self, steps=steps, learned={**self.learned, position: learned})

    def types(self, seen: SeenTypes) -> list[ValueType]:
        """The type of the input, and that after each step. Raises UnsuitedError."""
        types = [self.input.settled(seen, expects_lists=any(isinstance(step, Pad) for step in self.steps))]
        for step in self.steps:
            try:
                types.append(step.gives(types[-1]))
            except UnsuitedError as error:
                raise UnsuitedError(f"has a step {step.name} that {error}") from None
        return types


@dataclass(frozen=True)
class CompiledTransform:
    name: str
    chains: tuple[Chain, ...]

    @property
    def reads(self) -> list[FeaturePath]:
        return [path for chain in self.chains for path in chain.input.reads]

    @property
    def unfitted_steps(self) -> list[str]:
        return list(dict.fromkeys(step.name for chain in self.chains for step in chain.steps if step.needs_fit))

    def may_refuse(self, schema: CompiledSchema) -> bool:
        """Whether a row that the features' rules accept could still fail to give the transform's own tensor."""
        for chain in self.chains:
            if not isinstance(chain.input, FeatureInput) or any(step.may_refuse for step in chain.steps):
                return True
            feature = schema.by_path[chain.input.path]
            is_never_null = feature.shape is not None and feature.min_fraction == 1 and not feature.is_skipped
            if not (is_never_null or any(step.replaces_nulls for step in chain.steps)):
                return True
        return False

    def belongs_to(self, environment: str | None, schema: CompiledSchema) -> bool:
        """Whether all the features that it reads do, and the structs around them."""
        paths = (path[:length] for path in self.reads for length in range(1, len(path) + 1))
        return all(schema.by_path[path].belongs_to(environment) for path in paths)


@dataclass(frozen=True)
class Transforms:
    """All the transforms of a schema, and the types that `fit` recorded for its features and expressions."""

    schema: CompiledSchema
    by_name: Mapping[str, CompiledTransform]
    recorded: SeenTypes

    def within(self, environment: str | None) -> list[CompiledTransform]:
        return [transform for transform in self.by_name.values() if transform.belongs_to(environment, self.schema)]

    def conceals(self, chain: Chain, position: int) -> bool:
        """Whether the step's numbers would give away values of a sensitive feature."""
        is_sensitive = any(map(self.schema.sensitivity.covers, chain.input.reads))
        return is_sensitive and not isinstance(chain.steps[position], Vocabulary)

    def unrecorded_inputs(self, environment: str | None) -> list[TransformInput]:
        """The inputs whose types must be taken from the data at hand."""
        inputs = {chain.input.key: chain.input for each in self.within(environment) for chain in each.chains}
        return [each for key, each in inputs.items() if key not in self.recorded]


def compile_transforms(schema: CompiledSchema) -> Transforms:
    """Raises SchemaError, which names the transform, for all that is wrong whatever the types of the data."""
    transforms, errors = sound_transforms(schema)
    for error in errors.values():
        raise error
    return transforms


def sound_transforms(schema: CompiledSchema) -> tuple[Transforms, dict[str, Error]]:
    """The transforms that compile, and the error of each of the others. That of the fitted part has no name."""
    errors: dict[str, Error] = {name: SchemaError(fault) for name, fault in definition_faults(schema)}
    try:
        reader = FittedReader(schema.proto.fitted)
        recorded = still_suited(reader.types(), schema)
    except SchemaError as error:
        errors[""], reader, recorded = error, FittedReader(Fitted()), {}
    compiled = {}
    for transform in (each for each in schema.proto.transform if each.name not in errors):
        try:
            compiled[transform.name] = _compiled(transform, schema, reader)
        except (SchemaError, MissingExtraError) as error:
            errors[transform.name] = error
    return Transforms(schema, compiled, recorded), errors


def definition_faults(schema: CompiledSchema) -> Iterator[tuple[str, str]]:
    """Each faulty transform's name with a whole message. It neither parses SQL nor looks at what was fitted."""
    names: set[str] = set()
    shared: dict[str, tuple[str, Vocabulary]] = {}
    for transform in schema.proto.transform:
        name = transform.name
        if name in names:
            yield name, f"the schema has two transforms named {name!r}; rename one"
        names.add(name)
        try:
            _check_inputs(transform, schema)
            for step in map(_step, transform.step):
                if isinstance(step, Vocabulary) and step.shared_name:
                    _check_agreement(step, *shared.setdefault(step.shared_name, (name, step)))
        except UnsuitedError as error:
            yield name, f"transform {name!r} {error}"


def _check_inputs(transform: Transform, schema: CompiledSchema) -> None:
    if not transform.name:
        raise UnsuitedError("has no name; give it that of its tensor")
    if bool(transform.input) == transform.HasField("sql"):
        raise UnsuitedError("needs either input or sql")
    for name in transform.input:
        FeatureInput.named(name, schema)


def _check_agreement(step: Vocabulary, first_transform: str, first: Vocabulary) -> None:
    names = [field.name for field in fields(step) if field.compare]
    if differing := [name for name in names if getattr(step, name) != getattr(first, name)]:
        raise UnsuitedError(
            f"shares the vocabulary {step.shared_name!r} with transform {first_transform!r}, but has another "
            f"{listed(differing)}; give both steps the same fields"
        )


def _step(message: TransformStep) -> Step:
    if (kind := message.WhichOneof("kind")) is None:
        raise UnsuitedError(f"has a step of no kind; it takes {listed(list(STEPS), len(STEPS), 'or')}")
    try:
        return STEPS[kind].parse(getattr(message, kind))
    except UnsuitedError as error:
        raise UnsuitedError(f"has a step {kind} that {error}") from None


def _compiled(transform: Transform, schema: CompiledSchema, reader: FittedReader) -> CompiledTransform:
    name, steps = transform.name, tuple(map(_step, transform.step))
    chains = [
        Chain(FeatureInput.named(each, schema), steps, {}, Transform(name=name, input=[each], step=transform.step))
        for each in transform.input
    ]
    if not chains:
        definition = Transform(name=name, sql=transform.sql, step=transform.step)
        chains = [Chain(SqlInput.parse(transform.sql, schema, name), steps, {}, definition)]
    return CompiledTransform(name, tuple(_as_fitted(chain, reader) for chain in chains))


def _as_fitted(chain: Chain, reader: FittedReader) -> Chain:
    """A step that was edited since it was fitted, or that follows one, is left unfitted."""
    for position, step in enumerate(chain.steps):
        if step.needs_fit and (lesson := reader.lessons.get(lesson_key(chain.up_to(position)))) is not None:
            try:
                chain = chain.with_learned(position, reader.learned(lesson))
            except ValueError:
                raise damaged(f"transform {chain.definition.name!r} has too many or too few numbers") from None
    return chain


def still_suited(recorded: SeenTypes, schema: CompiledSchema) -> dict[InputKey, ValueType]:
    """The recorded types, less those of features that are gone or have another type by now."""
    return {
        key: seen
        for key, seen in recorded.items()
        if isinstance(key, str) or (key in schema.by_path and schema.by_path[key].kind is kind_of(seen.dtype))
    }
