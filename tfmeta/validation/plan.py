"""A compiled feature: its constraints, in the tree that structs make."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tfmeta._native.screen import Screen
from tfmeta.columns import Kind
from tfmeta.paths import FeaturePath
from tfmeta.validation.constraint import Constraint
from tfmeta.validation.presence import Presence
from tfmeta.validation.sizes import Shape
from tfmeta.validation.uniques import Uniques


@dataclass(frozen=True)
class FeaturePlan:
    """`structure` applies to any column, and `content` only to one of the feature's `kind`.

    `line` is the feature's place in the feature_counts. A child that is None is skipped. A feature with no `kind` has
    only its structure checked.
    """

    path: FeaturePath
    line: int
    kind: Kind | None
    structure: tuple[Constraint, ...]
    content: tuple[Constraint, ...]
    children: Mapping[str, "FeaturePlan | None"] = field(default_factory=dict)

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        return self.structure + self.content

    @cached_property
    def presence(self) -> Presence | None:
        """The constraint that makes the feature required, if it is."""
        return next((rule for rule in self.structure if isinstance(rule, Presence)), None)

    @cached_property
    def shape(self) -> Shape | None:
        return next((rule for rule in self.structure if isinstance(rule, Shape)), None)

    @cached_property
    def counts_distinct(self) -> Uniques | None:
        return next((rule for rule in self.content if isinstance(rule, Uniques) and rule.categorical), None)

    def screen(self) -> Screen | None:
        """A test that clears columns for all the constraints at once, if there is one."""
        screen = Screen()
        narrowed = all(rule.narrow(screen) for rule in self.constraints)
        return screen if narrowed and self.kind is not None else None


def descend(plans: Mapping[str, FeaturePlan | None]) -> Iterator[FeaturePlan]:
    """Every plan, a struct before its children."""
    for plan in plans.values():
        if plan is not None:
            yield plan
            yield from descend(plan.children)
