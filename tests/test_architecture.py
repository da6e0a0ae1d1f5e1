import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "audit"
# A part imports only from itself and from parts on earlier rows.
LAYERS = [
    ["terms", "memory"],
    ["claims"],
    ["files", "settings"],
    ["cache"],
    ["reading"],
    ["lemmas"],
    ["stressing"],
    ["proving", "simulating"],
    ["verdicts"],
    ["output"],
    ["api"],
    ["cli", "checks", "__init__"],
    ["__main__"],
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}
SOURCES = sorted(PACKAGE.rglob("*.py"))


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}:{node.lineno}: a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for name in names:
            if name.startswith("audit.") and (part := name.split(".")[1]) in RANK:
                yield part, node.lineno


@pytest.mark.parametrize("part", sorted({path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in SOURCES}))
def test_imports_point_one_way(part):
    backwards = [
        f"{path}:{line} imports {other}"
        for path in SOURCES
        if path.relative_to(PACKAGE).parts[0].removesuffix(".py") == part
        for other, line in imported_parts(path)
        if other != part and RANK[other] >= RANK[part]
    ]
    assert backwards == []


def test_no_text_can_reach_an_interpreter():
    forbidden = {"eval", "exec", "sympify", "parse_expr", "lambdify", "system"}
    calls = [
        f"{path}:{node.lineno}"
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", getattr(node.func, "attr", "")) in forbidden
    ]
    assert calls == []
