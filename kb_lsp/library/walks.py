"""Walks over dependencies. None recurses, so a chain may be any length."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

Edges = Callable[[int], Iterable[int]]


def reach(start: int, edges: Edges, limit: float = math.inf) -> dict[int, int]:
    """Everything reachable from `start`, nearest first, each with the node that led to it.

    The walk stops early once it has found `limit` nodes.
    """
    parents: dict[int, int] = {}
    queue = deque([start])
    while queue and len(parents) < limit:
        node = queue.popleft()
        for following in edges(node):
            if following != start and following not in parents:
                parents[following] = node
                queue.append(following)
    return parents


def closure(starts: Iterable[int], edges: Edges) -> set[int]:
    """These, and everything reachable from any of them."""
    found = set(starts)
    left = list(found)
    while left:
        left += (new := set(edges(left.pop())) - found)
        found |= new
    return found


class Taint(NamedTuple):
    """The shortest way down to an invalidated fact."""

    distance: int
    via: int
    source: int


class Health:
    """Cycles and invalidated foundations, worked out once for each fact that is asked about."""

    def __init__(self, edges: Edges, is_dead: Callable[[int], bool]) -> None:
        self._edges, self._is_dead = edges, is_dead
        self._components: dict[int, int] = {}
        self._taints: dict[int, Taint] = {}
        self._cyclic: set[int] = set()

    def taint(self, number: int) -> Taint | None:
        """Distance 0 for an invalidated fact itself."""
        self._visit(number)
        return self._taints.get(number)

    def in_one_cycle(self, number: int, dependency: int) -> bool:
        self._visit(number)
        return self._components[number] == self._components.get(dependency)

    def is_sound(self, number: int) -> bool:
        """It is in no cycle, and neither it nor anything below it is invalidated."""
        self._visit(number)
        return number not in self._taints and number not in self._cyclic

    def _visit(self, root: int) -> None:
        """Tarjan's strongly connected components."""
        if root in self._components:
            return
        if all(following in self._components for following in self._edges(root)):  # the usual case, made quick
            self._settle([root])
            return
        order, low, pending = {root: 0}, {root: 0}, [root]
        path: list[tuple[int, Iterator[int]]] = [(root, iter(self._edges(root)))]
        while path:
            node, edges = path[-1]
            following = next(edges, None)
            if following is None:
                path.pop()
                if path:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
                if low[node] == order[node]:
                    members = [pending.pop()]
                    while members[-1] != node:
                        members.append(pending.pop())
                    self._settle(members)
            elif following not in self._components:
                if following in order:
                    low[node] = min(low[node], order[following])
                else:
                    order[following] = low[following] = len(order)
                    pending.append(following)
                    path.append((following, iter(self._edges(following))))

    def _settle(self, members: list[int]) -> None:
        self._components.update(dict.fromkeys(members, members[0]))
        if len(members) > 1 or members[0] in self._edges(members[0]):
            self._cyclic.update(members)
        changed = True
        while changed:
            changed = False
            for node in members:
                ways = [Taint(t.distance + 1, to, t.source) for to in self._edges(node) if (t := self._taints.get(to))]
                best = Taint(0, node, node) if self._is_dead(node) else min(ways, default=None)
                if best and best != self._taints.get(node):
                    self._taints[node] = best
                    changed = len(members) > 1
