"""The layout of what depends on what: premises above, conclusions below."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from fast_sugiyama import from_edges

from audit.output.html.answers import labels
from audit.verdicts import Audit, Finding

MAX_LINKS = 400  # a larger graph is slow to lay out, and no help to read

_SPACING = 10  # between layers, in the layout's own units
_ROW, _CHARACTER, _MARGIN = 62, 8, 50  # pixels; a column holds the longest label and a margin
_HALF_HEIGHT = 13

Point = tuple[float, float]


@dataclass(frozen=True)
class Drawing:
    """One connected part of the graph, in pixels."""

    width: float
    height: float
    nodes: list[tuple[Finding, float, float]]
    edges: list[tuple[Finding, str]]  # the premise, and an SVG path


def drawings(audit: Audit) -> list[Drawing]:
    """The largest part first. Links that use no other and are used by none are left out."""
    index = {finding.id: number for number, finding in enumerate(audit.findings)}
    uses = {
        index[f.id]: {index[name] for name in (*f.rests_on, *f.causes) if name in index and name != f.id}
        for f in audit.findings
    }
    if sum(map(bool, uses.values())) > MAX_LINKS:
        return []
    edges = _without_shortcuts(uses)
    if not edges:
        return []
    # The library numbers its bends from the count of nodes up, so the nodes must be numbered without gaps.
    used = sorted({node for edge in edges for node in edge})
    dense = {node: number for number, node in enumerate(used)}
    findings = [audit.findings[node] for node in used]
    layouts = from_edges(
        [(dense[a], dense[b]) for a, b in edges], vertex_spacing=_SPACING, dummy_vertices=True, dummy_size=0.3
    )
    names = labels(audit)
    column = _MARGIN + _CHARACTER * max(len(names[finding.id].rpartition(":")[2]) for finding in findings)
    found = [
        _drawing(findings, column, {int(n): at for n, at in places}, [(int(a), int(b)) for a, b in segments or ()])
        for places, _, _, segments in layouts
    ]
    return sorted(found, key=lambda drawing: (-len(drawing.nodes), index[drawing.nodes[0][0].id]))


def _without_shortcuts(uses: dict[int, set[int]]) -> list[tuple[int, int]]:
    """The edges from premise to conclusion, less those that a longer path already shows."""
    kept = {node: set(premises) for node, premises in uses.items()}
    for node, premises in kept.items():
        for premise in sorted(premises):
            premises.remove(premise)
            seen, waiting = set(premises), list(premises)
            while waiting:
                fresh = kept[waiting.pop()] - seen
                seen |= fresh
                waiting += fresh
            if premise not in seen:
                kept[node].add(premise)
    return sorted((premise, node) for node, premises in kept.items() for premise in premises)


def _drawing(
    findings: list[Finding], column: int, places: dict[int, Point], segments: list[tuple[int, int]]
) -> Drawing:
    left, top = min(x for x, _ in places.values()), max(y for _, y in places.values())
    at = {
        node: (((x - left) / _SPACING + 0.5) * column, (top - y) / _SPACING * _ROW + _HALF_HEIGHT + 4)
        for node, (x, y) in places.items()
    }
    following = defaultdict(list)
    for start, end in sorted(segments):
        following[start].append(end)
    nodes = sorted(node for node in at if node < len(findings))
    edges = []
    for node in nodes:
        for step in following[node]:
            route = [node, step]
            while route[-1] >= len(findings):
                route.append(following[route[-1]][0])
            edges.append((findings[node], _path([at[stop] for stop in route])))
    width, height = max(x for x, _ in at.values()) + column / 2, max(y for _, y in at.values()) + _HALF_HEIGHT + 4
    return Drawing(
        width, height, [(findings[node], *at[node]) for node in nodes], sorted(edges, key=lambda edge: edge[1])
    )


def _path(points: list[Point]) -> str:
    points[0] = (points[0][0], points[0][1] + _HALF_HEIGHT)
    points[-1] = (points[-1][0], points[-1][1] - _HALF_HEIGHT - 6)
    curves = (
        f"C{x0:.0f} {(y0 + y1) / 2:.0f} {x1:.0f} {(y0 + y1) / 2:.0f} {x1:.0f} {y1:.0f}"
        for (x0, y0), (x1, y1) in pairwise(points)
    )
    return f"M{points[0][0]:.0f} {points[0][1]:.0f}{''.join(curves)}v4"
