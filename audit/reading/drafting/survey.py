"""What formulas say of shapes: a thing under a norm is a vector, an exponent is a number, terms of a sum are alike."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from audit.reading.drafting.shapes import DOT_PRODUCT, PRODUCT, SAME, SQUARE, TRANSPOSE, Shapes, Table
from audit.reading.drafting.spellings import Spellings, letter_of, whole_range
from audit.reading.drafting.symbols import COEFFICIENT, Symbol, Symbols
from audit.reading.formulas import Node, bound_by, mentioned, stem
from audit.reading.meaning.clauses import ARGUMENT_BRACKETS, Key, arguments_in, is_choice
from audit.reading.meaning.extents import regrouped

_AVERAGES = re.compile(r"[EP]|\\math(?:bb|bf|rm)\{[EPV]\}|\\(?:Var|Cov)")
_INDICATORS = re.compile(r"1|\\math(?:bb|bf)\{[1I]\}")
_OF_MATRICES = re.compile(r"\\(?:det|tr|logdet|rank|(?:lambda|sigma)_\{\\m(?:in|ax)\})")
_TRANSPOSES = (r"\top", "T", r"\mathrm{T}", r"\text{T}")
_LOEWNER = (r"\preceq", r"\succeq", r"\prec", r"\succ")


class Survey:
    """Reads formulas as rules about quantities, one for each symbol and each part of a formula."""

    def __init__(self, spellings: Spellings, arities: dict[Key, int]) -> None:
        self.shapes = Shapes()
        self.symbols = Symbols(self.shapes, spellings, arities)
        self.vectors: list[int] = []  # quantities that are likely, though not sure, to be vectors
        self.differentiated: dict[str, Node] = {}  # the arguments of each function under a gradient
        self.transposed: set[int] = set()
        self.multiplying: list[tuple[Symbol, int]] = []  # symbols, each with the factor after it
        self.averaged: list[list[Symbol]] = []  # the symbols under each expectation or probability
        self.operators: set[Key] = set()  # the plain letters, such as P, that stand for an operator
        self._spellings = spellings

    def add(self, tree: Node) -> list[Symbol]:
        """Gives the symbols in it."""
        self.symbols.met = []
        with self.shapes.all_or_nothing():
            self._quantity(tree)
        return list(dict.fromkeys(self.symbols.met))

    def _quantity(self, node: Node) -> int:
        node = regrouped(node, lambda _: False) if node.kind == "sum" else node
        match node.kind:
            case "chain":
                for left, sign, right in zip(
                    node.children[::2], node.children[1::2], node.children[2::2], strict=False
                ):
                    self._relation(left, sign.text, right)
                return self.shapes.new()
            case "sum" | "signed":
                return self._alike(self._quantity(part) for part in node.children if part.kind not in ("sign", "dots"))
        return self._product(list(node.factors))

    def _alike(self, quantities: Iterable[int]) -> int:
        first, *others = [*quantities] or [self.shapes.new()]
        for other in others:
            self.shapes.relate(SAME, first, other)
        return first

    def _number(self, *nodes: Node) -> int:
        return self._alike([self.shapes.new("number"), *map(self._quantity, nodes)])

    def _relation(self, left: Node, sign: str, right: Node) -> None:
        if sign == ":" and stem(left) and right.kind == "chain":
            return self._signature(self.symbols.meet(left), right.children[0], right.children[-1])
        if sign == "is":  # a property, such as smoothness with its constant
            self._number(*right.children[:1])
            self.symbols.mark(right.children[:1], "positive")
            return self.symbols.mark([left], right.text) if stem(left) else None
        is_of_sets = sign in (r"\subset", r"\supset") or (sign in ("=", ":=") and _is_written_set(right))
        sides = [(self._member if is_of_sets else self._quantity)(item) for item in left.items if item.kind != "dots"]
        if sign == r"\sim":
            return self._law(sides, right)
        is_member = is_of_sets or (sign.endswith("in") and not is_choice(right))
        both = self._alike([*sides, self._member(right) if is_member else self._quantity(right)])
        if sign in _LOEWNER:
            self.shapes.restrict(both, "matrix")
            self.symbols.mark([left, right], "definite" if "eq" not in sign else "semidefinite")
        elif sign in ("<", ">", r"\le", r"\ge") and "0" not in (left.text, right.text):
            self.shapes.restrict(both, "number")
        if is_member and (right.text == r"\mathbb{N}" or whole_range(right)):
            self.symbols.mark(left.items, "whole")
        return None

    def _signature(self, function: Symbol, source: Node, target: Node) -> None:
        self._alike([function.quantity, self._member(target)])
        self.symbols.mark([source], "domain")
        for argument, space in zip(function.arguments, source.factors[::2], strict=False):
            self._alike([argument.quantity, self._member(space)])

    def _law(self, drawn: list[int], law: Node) -> None:
        content = law.factors[-1].inside("( )")
        parameters = [self._quantity(item) for item in (content.items if content else ())]
        if parameters and law.factors[0].text in ("N", r"\mathcal{N}"):
            self._alike([*drawn, parameters[0]])

    def _member(self, region: Node) -> int:
        """The quantity that stands for a member of a set."""
        base, upper = region.base, region.scripts()[1]
        if upper and (base.kind == "bracket" or base.text.startswith(r"\mathbb")) and upper.kind != "mark":
            sizes = [factor for factor in upper.factors if factor.kind != "sign"][:2]
            self._whole(sizes)
            is_square = base.text == r"\mathbb{S}" and upper.kind != "sum"
            return self.shapes.sized(*map(str, sizes * (1 + is_square)))
        if base.text == r"\Delta" and region.children:
            self._whole(region.children[1:])
            return self.shapes.sized(str(region.children[1].factors[0]).removesuffix(" - 1"))
        if region.kind == "sum":
            return self._alike(map(self._member, region.children[::2]))
        if stem(region) and not base.text.startswith(r"\mathbb"):
            self.symbols.mark([region], "set")
            return self._quantity(region)
        content = region.children[0] if region.kind == "bracket" and region.children else None
        if content and content.kind == "given":
            self._quantity(content)
            return self._quantity(Node("name", next(iter(bound_by(content)), "")))
        if content and whole_range(region):
            self._whole(content.items)
        elif content:
            return (
                self._number(*content.items)
                if region.text != r"\{ \}"
                else self._alike(map(self._quantity, content.items))
            )
        return self.shapes.new("number") if base.text.startswith(r"\mathbb") or content else self.shapes.new()

    def _product(self, factors: list[Node]) -> int:
        """Takes all the factors."""
        result, last = None, None
        while factors:
            sign = factors.pop(0).text if factors[0].kind == "sign" and factors[1:] else ""
            head = factors[0]
            if sign == "/":
                self.symbols.mark_positive(head)
                self._alike([self.shapes.new("number"), self._unit(factors)])
                continue
            factor = self._unit(factors)
            self.multiplying += [(last, factor)] if last else []
            last = self.symbols.find(head)
            table = DOT_PRODUCT if sign == r"\cdot" else PRODUCT
            result = factor if result is None else self._result(table, result, factor)
        return self.shapes.new() if result is None else result

    def _result(self, table: Table, *operands: int) -> int:
        self.shapes.relate(table, *operands, result := self.shapes.new())
        return result

    def _unit(self, factors: list[Node]) -> int:
        """Takes the first factor, with its arguments or its operand."""
        node = factors.pop(0)
        base, (lower, upper) = node.base, node.scripts()
        operand = factors[0].base.inside(*ARGUMENT_BRACKETS) if factors else None
        if base.kind == "operator":
            return self._operator(node, factors)
        is_factor = (
            base.text == "P" and operand is not None and operand.kind == "sum" and operand.children[1].text == "-"
        )
        if _AVERAGES.fullmatch(base.text) and not is_factor and (operand or (factors and len(base.text) > 1)):
            self.operators.add(Key(base.text))
            return self._average(base.text, factors)
        if _INDICATORS.fullmatch(base.text) and (lower or (operand and operand.kind in ("chain", "logic"))):
            self._quantity(lower or factors.pop(0))
            return self.shapes.new("number")
        if factors and (base.kind == "function" or _OF_MATRICES.fullmatch(base.text)):
            return self._standard(base.text, factors)
        if operand and letter_of(stem(base) or "").lower() == "kl":
            factors.pop(0)
            self.symbols.mark(arguments_in(operand), "distribution")
            compared = self._alike(map(self._quantity, arguments_in(operand)))
            self.vectors += [compared] if operand.kind == "given" else []
            return self.shapes.new("number")
        if base.text in (r"\nabla", r"\partial") and factors:
            gradient = self._gradient(factors)
            return self.shapes.new("matrix") if upper else gradient
        if stem(node):
            value, power = self._named(node, factors)
            return self._raised(value, power, node)
        return self._raised(self._enclosed(base, lower), upper, base)

    def _gradient(self, factors: list[Node]) -> int:
        """Takes the function with its arguments. The gradient has the shape of the last of them."""
        if call := factors[0].base.inside("( )"):
            return self._raised(self._gradient(list(call.factors)), factors.pop(0).scripts()[1])
        if not stem(factors[0]):
            return self.shapes.new()
        function = self.symbols.meet(factors[0])
        point = function.arguments[-1].quantity if function.arguments else self.shapes.new()
        if factors[1:] and (written := factors[1].base.inside("( )")):
            self.differentiated[factors[0].base.text] = written
        _, power = self._named(factors.pop(0), factors)
        self.shapes.restrict(function.quantity, "number")
        self.vectors.append(point)
        return self._raised(point, power)

    def _named(self, node: Node, factors: list[Node]) -> tuple[int, Node | None]:
        """The value of a name, and the power to which it is raised. Takes a function's arguments."""
        use = self._spellings.use(node)
        is_own = self.symbols.is_function(node) or use.key in self.symbols or use.indices[1:]
        if node.base.text in ("I", r"\mathbf{I}") and not is_own:
            self.operators.add(Key(node.base.text))
            return self.shapes.new("number", "matrix"), use.power
        symbol = self.symbols.meet(node)
        for place, index in enumerate(use.indices):
            self._whole([index], (symbol, place))
        content = factors[0].base.inside("( )") if factors and symbol.arguments else None
        if content is None:
            return symbol.quantity, use.power
        for argument, given in zip(symbol.arguments, arguments_in(content), strict=False):
            self._alike([argument.quantity, self._quantity(given)])
            argument.indices.append((given,))
        return symbol.quantity, factors.pop(0).scripts()[1] or use.power

    def _raised(self, value: int, power: Node | None, base: Node | None = None) -> int:
        is_complement = power and power.text == "c" and base and letter_of(base.base.text).isupper()
        if power is None or is_complement or (power.kind == "mark" and power.text != r"\top"):
            return value
        is_plain_number = base is not None and all(map(COEFFICIENT.fullmatch, mentioned(base.base)))
        if str(power) in _TRANSPOSES and not (is_plain_number and power.text == "T"):
            self.shapes.restrict(value, "vector", "row", "matrix")
            self.vectors.append(value)
            self.transposed.add(value)
            return self._result(TRANSPOSE, value)
        self._number(power)
        self.shapes.relate(SQUARE, value)
        if base and power.kind == "signed":
            self.symbols.mark([base], "definite")
        return value

    def _operator(self, node: Node, factors: list[Node]) -> int:
        """A sum, an integral or an extremum takes all the factors that are left."""
        name, (lower, upper) = node.base.text, node.scripts()
        if name == r"\int":
            self._number(*[lower, upper] if lower and upper else ())
            factors[:] = [factor for factor in factors if factor.text != "d"]
        elif lower:
            self._quantity(lower)
            self._whole([upper, *lower.children[-1:]] if upper else [])
        if lower is None and factors and (listed := factors[0].inside(*ARGUMENT_BRACKETS)):
            factors.pop(0)
            return self._number(*listed.items)
        value = self._product(factors)
        if name not in (r"\sum", r"\int"):
            self.shapes.restrict(value, "number")
        picked = bound_by(lower)[:1] if lower and name.startswith(r"\arg") else []
        return self._quantity(Node("name", picked[0])) if picked else value

    def _average(self, name: str, factors: list[Node]) -> int:
        content = factors[0].base.inside(*ARGUMENT_BRACKETS)
        operand = content.children[0] if content and content.kind == "given" else content
        start, power = len(self.symbols.met), factors.pop(0).scripts()[1] if content else None
        value = self._quantity(operand) if operand else self._product(factors)
        self.averaged.append(self.symbols.met[start:])
        if operand and "P" in name:
            self.symbols.mark(operand.children[::2] if operand.kind == "sum" else [operand], "event")
        return self._raised(value, power) if "E" in name else self.shapes.new("number")

    def _standard(self, name: str, factors: list[Node]) -> int:
        operand = factors[0]
        value = self._unit(factors)
        if _OF_MATRICES.fullmatch(name):
            self.shapes.restrict(value, "matrix")
            self.shapes.relate(SQUARE, value)
        elif name == r"\diag":
            return self.shapes.new()
        else:
            self.shapes.restrict(value, "number")
        if name == r"\log":
            self.symbols.mark_positive(operand)
        return self.shapes.new("number")

    def _enclosed(self, node: Node, lower: Node | None) -> int:
        """Anything but a name, a function or an operator."""
        content = node.children[0] if node.children else None
        if content is None:
            return self.shapes.new("number") if node.kind == "number" and node.text != "0" else self.shapes.new()
        if node.text in (r"\| \|", r"\langle \rangle"):
            return self._measured(content, lower)
        if node.text == r"\frac":
            self.symbols.mark_positive(node.children[1])
            self._number(node.children[1])
            return self._quantity(content)
        if node.text in ("!", r"\binom"):
            self._whole(node.children[node.text != "!" :])
        if node.text == r"\sqrt":
            self.symbols.mark_positive(content)
        if node.text == "| |" and content.base.text.startswith(r"\mathcal"):
            self._member(content)
        elif node.text in ("( )", "[ ]", "{ }", r"\{ \}") and content.kind != "list":
            self.symbols.mark_fraction(content)
            value = self._quantity(content)
            return self.shapes.new() if lower else value
        elif node.kind in ("fraction", "postfix") or node.text in (
            "| |",
            r"\sqrt",
            r"\lfloor \rfloor",
            r"\lceil \rceil",
        ):
            return self._number(*node.children)
        else:
            for part in node.children:
                self._quantity(part)
        return self.shapes.new()

    def _measured(self, content: Node, weight: Node | None) -> int:
        """A norm or an inner product."""
        operand = self._alike(map(self._quantity, content.items))
        if weight and re.search(r"\b(?:F|op|Fro|HS)\b", str(weight)):
            self.shapes.restrict(operand, "matrix")
        elif weight and re.match(r"\\?[A-Z]", letter_of(str(weight).lstrip("("))):
            self.shapes.restrict(matrix := self._quantity(weight), "matrix")
            self._alike([operand, self._result(PRODUCT, matrix, operand)])
            self.shapes.restrict(operand, "vector")
            self.symbols.mark([weight], "definite")
        for item in content.items:
            self.vectors += [symbol.quantity for symbol in self._last_factors(item)]
        self.shapes.restrict(operand, "vector", "row", "matrix")
        self.vectors.append(operand)
        return self.shapes.new("number")

    def _last_factors(self, node: Node) -> list[Symbol]:
        """In `x - η A g`, x and g."""
        last = next((a for a, b in pairwise(node.factors) if b.text == "/"), node.factors[-1])
        if last.kind in ("sum", "signed") or last.inside("( )"):
            is_argument = len(node.factors) > 1 and self.symbols.is_function(node.factors[-2])
            parts = node.factors[-2:-1] if is_argument and last.kind == "bracket" else last.children
            return [symbol for part in parts for symbol in self._last_factors(part)]
        found = self.symbols.find(last)
        return [found] if found and not re.match(r"\\?[A-Z]", letter_of(found.key.name)) else []

    def _whole(self, nodes: Sequence[Node], place: tuple[Symbol, int] | None = None) -> None:
        self.symbols.mark_whole(nodes, place)
        self._number(*(node for node in nodes if node.kind not in ("sign", "dots", "list")))


def _is_written_set(node: Node) -> bool:
    content = node.inside(r"\{ \}")
    return content is not None and content.kind in ("given", "list")
