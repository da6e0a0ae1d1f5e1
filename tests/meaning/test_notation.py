"""Formulas mean what a mathematician takes them to mean: checked by value, and against plainer spellings."""

import math
import random
import re

import numpy as np
import pytest

from audit.claims.instances import evaluator
from audit.reading.meaning import Question, read_claims, read_context
from audit.terms import ops
from audit.terms.evaluation import Floats

CONTEXT = r"""
let d, n, T \in \mathbb{N}
let a, b \in (0,1)
let u, v \in \mathbb{R}^d
let A, B \in \mathbb{S}_{++}^d
let X \in \mathbb{R}^{n \times d}
let p, q \in \Delta_d
define x_i = i^2 for i \in [n]
define f(z) = z^2 + 1
define w_t = t u for t \in \{0,\dots,T\}
"""
a, b, d, n, T = 0.3, 0.7, 2, 3, 4
u, v, p, q = np.array([1.0, -2]), np.array([0.5, 3]), np.array([0.0, 1]), np.array([0.25, 0.75])
A, B, X = np.array([[2.0, 1], [1, 3]]), np.array([[5.0, -1], [-1, 1]]), np.array([[1.0, 2], [3, -4], [0, 6]])
det, norm = np.linalg.det, np.linalg.norm


def value(latex):
    scope = read_context(CONTEXT)
    context = scope.context()
    given = {declaration.symbol: globals().get(declaration.symbol.name) for declaration in context.declarations}
    values = {
        symbol: x if isinstance(x, int) else np.reshape(x, (1, *(*np.shape(x), 1, 1)[:2]))
        for symbol, x in given.items()
        if context.declared[symbol].kind == "free"
    }
    term = scope.term(scope.parse(latex).statements[0].tree)
    return np.squeeze(evaluator(context, Floats(), values).value(term))


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"a(b+1) + f(b+1)^2", a * (b + 1) + ((b + 1) ** 2 + 1) ** 2),
        (r"-a^2 b / 4 \cdot 3", -(a**2) * b / 4 * 3),
        (r"(1-a)^T + u^T v + u^T A^T v", (1 - a) ** T + u @ v + u @ A @ v),
        (r"u^\top A u / u^\top u", u @ A @ u / (u @ u)),
        (r"X^T X u^\top v", X.T @ X * (u @ v)),
        (r"\det A \cdot a + \det A B + \log\det(a I + A)", det(A) * a + det(A @ B) + math.log(det(a * np.eye(2) + A))),
        (r"\operatorname{tr} A u u^\top + \operatorname{tr}(A)^2", u @ A @ u + 25),
        (r"\log^2 a + \log_2 n + \log a^2", math.log(a) ** 2 + math.log2(n) + 2 * math.log(a)),
        (r"d \log n \log T", d * math.log(n) * math.log(T)),
        (r"\|u\|_1 + \|u\|_\infty + \|u\|_3 + \|u\|_{A^{-1}}^2", 5 + norm(u, 3) + u @ np.linalg.solve(A, u)),
        (r"\|X\| + \|X\|_F + \|X\|_{\max} + \|p\|_0", norm(X, 2) + norm(X) + 6 + 1),
        (r"X_{21} + X_{3,2} + (Xu)_2 + u(2) + w_{3,1}", 3 + 6 + 11 - 2 + 3),
        (r"\langle A, B \rangle + \langle u, v \rangle_A", np.sum(A * B) + u @ A @ v),
        (r"1 - \sum_{i=1}^n x_i + i + 2", 1 - (14 + 6) + 2),
        (r"\sum_{i=1}^n x_i \Big/ \sum_{i=1}^n i", 14 / 6),
        (r"\sum_{1 \le i < j \le n} x_i x_j", 4 + 9 + 36),
        (r"\sum_{i \ne j} x_i x_j + \sum_{i : x_i > 1} x_i", 98 + 13),
        (r"\sum_{k=1}^{n/2} k + \sum_{t < T} \|w_t\|_1", 1 + 18),
        (r"\prod_{i=1}^n (1 + x_i) a", 100 * a),
        (r"\max_{i=1,\dots,n} -x_i + \max\{a, b\}^2 + \min\{k \in [T] : k^2 > n\}", -1 + b**2 + 2),
        (r"1 + \frac12 + \dots + \frac1n", 11 / 6),
        (r"n (n-1) \cdots 1 + x_1 x_2 \cdots x_n + \|(x_1, \dots, x_n)\|_1", 6 + 36 + 14),
        (r"\binom{T}{2} + \binom{a}{2} + n!^2 + \lceil a \rceil + (7 \bmod n)", 44 - 0.105),
        (r"n!! + (2T-1)!! + (T-5)!! + (n!)!", 3 + 105 + 1 + 720),
        (r"\mathbb{1}\{a < b \wedge n = 3\} + (a - b)_+ + (a \vee b)", 1 + b),
        (r"\mathrm{KL}(p \| q)", -math.log(0.75)),
        (r"\mathrm{KL}(\mathrm{Ber}(a), \mathrm{Ber}(b))", a * math.log(a / b) + (1 - a) * math.log((1 - a) / (1 - b))),
        (r"\mathrm{KL}(\mathcal{N}(a, 1) \| \mathcal{N}(b, 4))", math.log(2) + (1 + (a - b) ** 2) / 8 - 0.5),
        (r"X_{2,:} u + \|X_{:,d}\|", X[1] @ u + norm(X[:, 1])),
        (r"\#\{i \in [n] : x_i > 1\}", 2),
        (r"\begin{cases} 1 & a > b \\ 2 & n = 3 \\ 3 & \text{otherwise} \end{cases}", 2),
        (r"\begin{pmatrix} A & u \\ v^\top & 1 \end{pmatrix}", np.block([[A, u[:, None]], [v, 1]])),
        (r"\begin{bmatrix} a & 1 \\ 0 & b \end{bmatrix} (1, 2)^\top", [a + 2, 2 * b]),
        (r"u \odot v + \operatorname{diag}(A) + e_2 - \mathbf{1}", u * v + [1, 3]),
    ],
)
def test_values(latex, expected):
    assert value(latex) == pytest.approx(np.array(expected))


RANDOM = r"""
let n \in \mathbb{N}
let c \in \mathbb{R}
let p \in \Delta_n
random Y_t \sim \mathcal{N}(0, 1) for t \in [n]
define G = \{Y_1 > c\}
let g : \mathbb{R}^n \to \mathbb{R}
assume n \to \infty
"""


def formula(latex, context=RANDOM):
    (claim,) = read_claims(context, latex)
    return claim.judgement.formula


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (r"P(\bigcup_t \{Y_t > c\}) = 0", r"\mathbb{P}(\exists t \in [n] : Y_t > c) = 0"),
        (r"\Pr[Y_t \le c \ \forall t] = 0", r"\mathbb{P}(\forall t \in [n], Y_t \le c) = 0"),
        (r"\mathbb{P}(G^c \cap G) = 0", r"\mathbb{P}(\neg G, G) = 0"),
        (r"P(Y_1 > 0 | Y_n > c) = 0", r"\frac{P(Y_n > c, Y_1 > 0)}{P(Y_n > c)} = 0"),
        (r"\mathrm{Var}(Y_1) = 1", r"\mathbb{E}[(Y_1 - \mathbb{E} Y_1)^2] = 1"),
        (r"\mathbb{E} Y_1 Y_n \mathbb{E} Y_1^2 = 0", r"\mathbb{E}[Y_1 Y_n] \cdot \mathbb{E}[Y_1^2] = 0"),
        (r"E[Y_t \mid Y_1, \dots, Y_{t-1}] = 0", r"\mathbb{E}[Y_t \mid \mathcal{F}_{t-1}] = 0"),
        (r"\mathbb{E}_Y[\max_t Y_t] \ge 0", r"\mathbb{E}[\max_t Y_t] \ge 0"),
        (r"\mathbb{E}_{i \sim p}[i] \le n", r"\sum_{i=1}^n p_i i \le n"),
        (r"Y_t is a supermartingale", r"\mathbb{E}[Y_t \mid \mathcal{F}_{t-1}] \le Y_{t-1}"),
        (r"\int_1^n \frac{dx}{x} \ge 0", r"\int_{[1,n]} \frac1y \, \mathrm{d}y \ge 0"),
        (r"\min_x g(x) \le 0", r"\min_{y \in \mathbb{R}^n} g(y) \le 0"),
        (r"\max_{\|z\| \le 1} p^\top z \le 1", r"\max_{z \in \mathbb{R}^n : \|z\| \le 1} p^\top z \le 1"),
        (r"\max_{z \in \mathbb{S}^{n-1}} g(z) \le 1", r"\max_{z \in \mathbb{R}^n : \|z\| = 1} g(z) \le 1"),
        (r"n + c = n + O(1)", r"n + c - n \lesssim 1"),
        (r"O(n) = \tilde{\mathcal{O}}(n^2)", r"n \in \widetilde{O}(n^2)"),
        (r"1/n \to 0", r"1/n = o(1)"),
    ],
)
def test_notation_is_its_plain_form(written, plain):
    assert formula(written) is formula(plain)


def test_an_integral_whose_limits_may_be_reversed_keeps_its_sign():
    assert formula(r"\int_0^c x\,dx \ge 0").args[1].op is ops.if_else
    assert formula(r"\int_0^n x\,dx \ge 0").args[1].op is ops.integral


def test_declared_names_come_before_known_ones():
    context = r"let e, \pi, I, O, P \in \mathbb{R}"
    assert len(formula(r"e^2 + \pi I \le O(1) + P(2)", context).free) == 5


def test_the_larger_side_is_remembered():
    assert [claim.mirrored for claim in read_claims(CONTEXT, r"a \le b \ge 0")] == [False, True]


def test_a_square_matrix_to_the_T_is_a_power_too_where_T_counts_steps():
    (claim,) = read_claims(CONTEXT, r"\|(I - aA)^T\| \le (1-a)^T")
    assert [j.conclusion.args[0].args[0].op for j in (claim.judgement, *claim.rivals)] == [
        ops.transpose,
        ops.matrix_power,
    ]


@pytest.mark.parametrize(
    "latex",
    ["A + a = A", "u v = a", r"I + u^\top u = A", "X X = X", r"\det X = 1", "u = a", r"\langle u, Xu \rangle = 1"],
)
def test_shapes_that_do_not_fit_refute(latex):
    with pytest.raises(Question) as raised:
        read_claims(CONTEXT, latex)
    assert raised.value.ill_shaped


@pytest.mark.parametrize(
    ("extra", "latex"),
    [
        ("", r"\log u = v"),
        ("", r"\min_y \|Xu - y + 1\| = 0"),
        ("assume n = d", "Xu = u"),
        ("define C = A + a", "C = A"),
        ("", r"\|u\|_C + v = 1"),
    ],
)
def test_shapes_that_may_be_our_misreading_only_ask(extra, latex):
    with pytest.raises(Question) as raised:
        scope = read_context(CONTEXT + extra)
        scope.judge(scope.relations(latex)[0])
    assert not raised.value.ill_shaped or raised.value.span


@pytest.mark.parametrize(
    ("latex", "symbol", "line"),
    [
        (r"a \le \gamma", r"\gamma", r"let \gamma \in"),
        (r"\det M \le 1", "M", r"let M \in \mathbb{R}^{d \times d}"),
        (r"y_{t-1} \le 1", "y", r"for t \in"),
        (r"\|u\|_r \le 1", "r", r"let r \in"),
        (r"\sum_{s=1}^k 1/s \ge 1", "k", r"let k \in \mathbb{N}"),
        (r"\nabla h(u) = v", "h", "let h :"),
    ],
)
def test_an_undeclared_symbol_is_named_with_the_line_to_type(latex, symbol, line):
    with pytest.raises(Question) as raised:
        read_claims(CONTEXT, latex)
    assert raised.value.symbol == symbol and line in raised.value.fix


@pytest.mark.parametrize(
    ("latex", "words"),
    [
        (r"\sum_s \|w_s\| \le \|w_t\|", "how far `s` runs"),
        (r"a \le 10^{10^{10}}", "100,000 digits"),
        (r"a = " + "+".join("b" * 300), "250 terms"),
        (r"a \pm b = 1", "two claims"),
        (r"a \le b \text{ for some } b > 0", "for some"),
        (r"a = O(n)", "needs a limit"),
        (r"x_a = 1", "not declared an integer"),
        (r"1 + 2 + 4 + \dots + n = 1", "no pattern"),
    ],
)
def test_no_guess_is_made(latex, words):
    with pytest.raises(Question, match=re.escape(words)):
        read_claims(CONTEXT, latex)


def test_damaged_claims_are_read_or_asked_about():
    chance, scope = random.Random(1), read_context(CONTEXT)
    sides = [re.findall(r"\\[A-Za-z]+|\\.|\S", latex) for latex, _ in test_values.pytestmark[0].args[1]]
    pool = [token for side in sides for token in side]
    read = 0
    for _ in range(600):
        tokens = list(chance.choice(sides))
        tokens[chance.randrange(len(tokens))] = chance.choice(pool)
        try:
            read += len([scope.judge(link) for link in scope.relations(" ".join(tokens) + " = a")])
        except Question as question:
            assert question.cause
    assert read > 20
