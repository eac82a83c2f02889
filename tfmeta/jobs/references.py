"""The data sets that foreign keys refer to."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tfmeta import engines
from tfmeta.columns import Kind
from tfmeta.errors import Notice, UsageError
from tfmeta.io.options import ReadOptionsLike, as_read_options, for_other_data
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.io.sources.opening import DataLike, open_source
from tfmeta.jobs.together import Together
from tfmeta.schema.constraints import CompiledForeignKey
from tfmeta.schema.sensitivity import concealing_errors
from tfmeta.storage import is_path
from tfmeta.validation import Rules
from tfmeta.wording import suggestion

if TYPE_CHECKING:
    from tfmeta.validation.rules.keys import ForeignKey

# The data of each reference, by the name that foreign keys call it.
ReferencesLike = Mapping[str, DataLike] | None


def with_references(rules: Rules, references: ReferencesLike, read_options: ReadOptionsLike = None) -> Rules:
    """The rules with the foreign keys whose references are given. Those are read now, and never again."""
    if references is None:
        return rules
    if not isinstance(references, Mapping):
        raise UsageError("references must map each name to its data, as in {'customers': 'customers.parquet'}")
    from tfmeta.validation.keys.references import ReferenceJob
    from tfmeta.validation.rules.keys import ForeignKey, parts_of, without_reference

    _notice_unused(references, rules.schema.foreign_keys)
    # A reference is another table, so the data's format and column names say nothing of it.
    options = replace(for_other_data(as_read_options(read_options)), format=None, column_names=None)
    waiting = [key for key in rules.schema.foreign_keys if without_reference(key) in rules.unchecked]
    parts = {key: parts_of(key, rules.schema) for key in waiting if key.reference in references}
    types = {key: [part.expected for part in parts[key]] for key in parts}
    sensitivity = rules.schema.sensitivity  # A reference may be partitioned by a column that is no part of a key.
    passed_once: set[str] = set()
    for name, keys, column_types in _passes(types):
        if name in passed_once:
            raise UsageError(
                f"the reference {name!r} is a stream, but its keys type one column in two ways; pass a table"
            )
        jobs = {key.name: ReferenceJob(key, parts[key]) for key in keys}
        with concealing_errors(lambda: sensitivity):
            source = open_source(references[name], ReadRequest(options, column_types, keep_others=False))
            states = engines.run(Together({**jobs}), source, large_states=True)
        if not source.rereadable:
            passed_once.add(name)
        for job in jobs.values():
            known = job.known(states[job.key.name], source)
            rules = _with_foreign_key(rules, ForeignKey((), job.key, job.parts, known))
    answered = {without_reference(key) for key in parts}
    return replace(rules, unchecked=tuple(each for each in rules.unchecked if each not in answered))


def _with_foreign_key(rules: Rules, rule: "ForeignKey") -> Rules:
    from tfmeta.validation.rules.keys import ForeignKeyOfWords

    name, *others = rule.key.columns
    plan = rules.plans[name]
    if others or plan is None or plan.kind is not Kind.BYTES or not rule.marks_rows:
        return replace(rules, dataset_rules=(*rules.dataset_rules, rule))
    own = ForeignKeyOfWords(plan.path, rule.key, rule.parts, rule.known)
    return replace(rules, plans={**rules.plans, name: replace(plan, rules=(*plan.rules, own))})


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


def reference_files(rules: Rules, references: ReferencesLike) -> list[object]:
    """What no output may replace: the paths that were given, read or not, and the files of tables and datasets."""
    if not references:
        return []
    from tfmeta.validation.rules.keys import ForeignKey

    read = [file for rule in rules.by_id.values() if isinstance(rule, ForeignKey) for file in rule.known.files]
    return [*filter(_names_files, references.values()), *read]


def _names_files(data: DataLike) -> bool:
    return is_path(data) or (isinstance(data, list | tuple) and all(map(is_path, data)))


def keys_on_disk(rules: Rules) -> dict[str, Any]:
    """By the name of its foreign key, each reference that is too large for memory. Pickled rules lack these."""
    if not rules.schema.foreign_keys:
        return {}
    from tfmeta.validation.rules.keys import ForeignKey

    foreign_keys = [rule for rule in rules.dataset_rules if isinstance(rule, ForeignKey)]
    return {rule.name: rule.known.on_disk for rule in foreign_keys if rule.is_judged_last}


def with_keys_on_disk(rules: Rules, stores: Mapping[str, Any]) -> Rules:
    """Unpickled rules, given back what `keys_on_disk` took of them."""
    if not stores:
        return rules
    from tfmeta.validation.rules.keys import ForeignKey

    restored = [
        replace(rule, known=replace(rule.known, on_disk=stores.get(rule.name)))
        if isinstance(rule, ForeignKey)
        else rule
        for rule in rules.dataset_rules
    ]
    return replace(rules, dataset_rules=tuple(restored))
