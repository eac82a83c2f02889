"""The data sets that foreign keys refer to."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tfmeta.errors import Notice, UsageError
from tfmeta.io.options import ReadOptionsLike, as_read_options, for_other_data
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.io.sources.opening import DataLike, open_source
from tfmeta.schema.constraints import CompiledForeignKey
from tfmeta.storage import Location
from tfmeta.validation import Rules
from tfmeta.wording import suggestion

# The data of each reference, by the name that foreign keys call it.
ReferencesLike = Mapping[str, DataLike] | None


def with_references(rules: Rules, references: ReferencesLike, read_options: ReadOptionsLike = None) -> Rules:
    """The rules with the foreign keys whose references are given. Those are read now, and never again."""
    if references is None:
        return rules
    if not isinstance(references, Mapping):
        raise UsageError("references must map each name to its data, as in {'customers': 'customers.parquet'}")
    from tfmeta.validation.keys.references import read_reference
    from tfmeta.validation.rules.keys import ForeignKey, parts_of, without_reference

    _notice_unused(references, rules.schema.foreign_keys)
    options = for_other_data(as_read_options(read_options))
    waiting = [key for key in rules.schema.foreign_keys if without_reference(key) in rules.unchecked]
    parts = {key: parts_of(key, rules.schema) for key in waiting if key.reference in references}
    types = {key: [part.expected for part in parts[key]] for key in parts}
    bound, files = [], list(rules.reference_files)
    passed_once: set[str] = set()
    for name, keys, column_types in _passes(types):
        if name in passed_once:
            raise UsageError(
                f"the reference {name!r} is a stream, but its keys type one column in two ways; pass a table"
            )
        source = open_source(references[name], ReadRequest(options, column_types, keep_others=False))
        if not source.rereadable:
            passed_once.add(name)
        files += [file.location for file in source.files]
        known = read_reference(source, [(key, parts[key]) for key in keys])
        bound += [ForeignKey((), key, parts[key], each) for key, each in zip(keys, known, strict=True)]
    answered = {without_reference(key) for key in parts}
    return replace(
        rules,
        dataset_rules=(*rules.dataset_rules, *bound),
        unchecked=tuple(each for each in rules.unchecked if each not in answered),
        reference_files=tuple(files),
    )


def _passes(
    types: Mapping[CompiledForeignKey, Sequence[Expected]],
) -> list[tuple[str, list[CompiledForeignKey], dict[str, Expected]]]:
    """The name, keys and column types of each pass. Keys share one unless they type a column differently."""
    passes: list[tuple[str, list[CompiledForeignKey], dict[str, Expected]]] = []
    for key, expected in types.items():
        wanted = dict(zip(key.reference_columns, expected, strict=True))
        for name, keys, column_types in passes:
            if name == key.reference and all(column_types.get(column, each) == each for column, each in wanted.items()):
                keys.append(key)
                column_types.update(wanted)
                break
        else:
            passes.append((key.reference, [key], wanted))
    return passes


def _notice_unused(names: Iterable[str], keys: Iterable[CompiledForeignKey]) -> None:
    used = {key.reference for key in keys}
    for name in names:
        if name not in used:
            message = f"no foreign key of the schema has the reference {name!r}{suggestion(str(name), used)}"
            warnings.warn(message, Notice, stacklevel=4)


def reference_paths(references: ReferencesLike) -> list[object]:
    """What `refuse_overwriting` takes of them, whether or not a key reads them."""
    given = references.values() if isinstance(references, Mapping) else ()
    return [data for data in given if isinstance(data, str | os.PathLike | list | tuple | Location)]
