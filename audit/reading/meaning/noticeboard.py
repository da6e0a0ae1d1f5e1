"""What scopes make known to those inside them, found without a walk through every scope around."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from audit.reading.meaning.scopes import Scope

T = TypeVar("T")


class Noticeboard(Generic[T]):
    """Scopes nest hundreds deep where hypotheses and claims alternate, and hundreds may stand side by side."""

    def __init__(self) -> None:
        self._posted: dict[Hashable, dict[Scope, list[T]]] = {}

    def post(self, scope: Scope, notice: T, topic: Hashable = None) -> None:
        self._posted.setdefault(topic, {}).setdefault(scope, []).append(notice)

    def seen_from(self, scope: Scope, topic: Hashable = None) -> list[T]:
        """What the scope and those around it have posted on a topic, from the outermost in."""
        posted = self._posted.get(topic)
        if not posted:
            return []
        if len(scope.chain) <= len(posted):
            return [notice for outer in scope.chain for notice in posted.get(outer, ())]
        around = sorted(filter(scope.is_within, posted), key=lambda outer: len(outer.chain))
        return [notice for outer in around for notice in posted[outer]]
