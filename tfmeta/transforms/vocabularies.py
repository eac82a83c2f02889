"""A schema's vocabularies as tables, for people."""

import numpy as np
import pyarrow as pa

from tfmeta.columns import to_arrow
from tfmeta.columns.strings import is_utf8
from tfmeta.errors import SchemaError, UsageError
from tfmeta.transforms.compiler import Transforms
from tfmeta.transforms.steps.vocabulary import Vocabulary
from tfmeta.wording import listed, suggestion


def vocabulary_table(transforms: Transforms, name: str) -> pa.Table:
    step = _named(transforms, name)
    if (lexicon := step.lexicon) is None:
        raise SchemaError(f"the vocabulary {name!r} is not fitted; run `tfmeta fit` or tfmeta.fit")
    words = lexicon.words.view(pa.large_string()) if is_utf8(lexicon.words).all() else lexicon.words
    counts = pa.nulls(len(lexicon), pa.int64()) if lexicon.counts is None else to_arrow(lexicon.counts)
    return pa.table({"id": to_arrow(np.arange(len(lexicon)) + step.first_id), "value": words, "count": counts})


def _named(transforms: Transforms, name: str) -> Vocabulary:
    """The one vocabulary of a transform, or else the one with that name of its own, or that of "transform:input"."""
    of_transforms: dict[str, dict[str, Vocabulary]] = {}
    others: dict[str, Vocabulary] = {}
    for transform in transforms.by_name.values():
        for chain in transform.chains:
            for step in (step for step in chain.steps if isinstance(step, Vocabulary)):
                own_name = step.shared_name or f"{transform.name}:{chain.input.label}"
                of_transforms.setdefault(transform.name, {}).setdefault(own_name, step)
                if own_name not in others or others[own_name].needs_fit:
                    others[own_name] = step
    own = of_transforms.get(name, {})
    if len(own) == 1:
        return next(iter(own.values()))
    if name in others:
        return others[name]
    if own:
        raise UsageError(
            f"transform {name!r} has several vocabularies; ask for {listed(list(map(repr, own)), 5, 'or')}"
        )
    near = suggestion(name, [*of_transforms, *others])
    raise UsageError(f"the schema has no vocabulary {name!r}, and no transform of that name with one{near}")
