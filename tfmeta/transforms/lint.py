"""What is wrong with a schema's transforms, or likely to surprise, as far as no data is needed to tell."""

from collections.abc import Iterator, Mapping

from tfmeta.errors import Error, MissingExtraError, SchemaError
from tfmeta.findings import Anomaly
from tfmeta.schema.model import CompiledSchema
from tfmeta.transforms.compiler import Chain, CompiledTransform, Transforms
from tfmeta.transforms.inputs import FeatureInput
from tfmeta.transforms.learning import chains_of, plan_passes
from tfmeta.transforms.steps.fill import Fill
from tfmeta.transforms.steps.hash import Hash
from tfmeta.transforms.steps.pad import Pad
from tfmeta.transforms.steps.vocabulary import Vocabulary
from tfmeta.wording import listed

_INVALID = "INVALID_SCHEMA_SPECIFICATION"


def transform_faults(transforms: Transforms, errors: Mapping[str, Error]) -> Iterator[Anomaly]:
    """`errors` are those of the transforms that did not compile. Steps that do not suit a type show in the tensors."""
    for name, error in errors.items():
        is_unchecked = isinstance(error, MissingExtraError)
        yield Anomaly((), _INVALID, str(error), "WARNING" if is_unchecked else "ERROR", tensor=name or None)
    try:
        plan_passes(chains_of(transforms), extend=False)
    except SchemaError as error:
        yield Anomaly((), _INVALID, str(error))
    for transform in transforms.by_name.values():
        feature = next(iter(transform.reads), ())
        for message, hint in dict.fromkeys(_warnings(transform, transforms.schema)):
            message = f"transform {transform.name!r} {message}"
            yield Anomaly(feature, _INVALID, message, "WARNING", hint=hint, tensor=transform.name)


def _warnings(transform: CompiledTransform, schema: CompiledSchema) -> Iterator[tuple[str, str]]:
    if schema.proto.HasField("fitted") and (steps := transform.unfitted_steps):
        yield f"is not fitted ({listed(steps)}), though other parts of the schema are", "run `tfmeta fit` again"
    if (transform.name,) in schema.by_path and all(path[0] != transform.name for path in transform.reads):
        yield "has the name of a feature that it does not read, and hides that feature's tensor", "rename it"
    for chain in transform.chains:
        yield from _step_warnings(chain, schema)


def _step_warnings(chain: Chain, schema: CompiledSchema) -> Iterator[tuple[str, str]]:
    for position, step in enumerate(chain.steps):
        if isinstance(step, Hash | Vocabulary) and not step.reserved:
            pads = [later for later in chain.steps[position:] if isinstance(later, Pad)]
            if any((pad.value or 0) >= 0 for pad in pads):
                yield f"pads after a {step.name} with reserved: 0, so padding looks like a real id", "reserve an id"
        if isinstance(step, Vocabulary) and step.value and (step.top_k is not None or step.min_count != 1):
            yield "gives its vocabulary outright, so top_k and min_count do nothing", "remove them, or the values"
        if isinstance(step, Vocabulary) and not step.value and any(map(schema.sensitivity.covers, chain.input.reads)):
            yield "keeps values of a sensitive feature in the fitted schema", "use a hash step, or guard the file"
        if isinstance(step, Fill) and isinstance(chain.input, FeatureInput):
            feature = schema.by_path[chain.input.path]
            if feature.shape == () and feature.min_fraction < 1:
                message = f"fills {chain.input.label!r}, whose shape refuses nulls before the fill sees them"
                yield message, "give the feature value_count { max: 1 } in place of its shape"
