"""What authors type in haste is read as they meant it."""

import pytest

from audit.reading.formulas import FormulaError, parse


def reading(latex):
    statements = parse(latex).statements
    return [(s.tree, s.cue, [condition.tree for condition in s.conditions], s.qualifier != "") for s in statements]


CASES = r"f = \begin{cases} 1 & x > 0 \\ 0 & \text{otherwise} \end{cases}"


@pytest.mark.parametrize(
    ("typed", "careful"),
    [
        (r"\bigg\rvert x \bigg\rvert \ge \lvert y \lvert", r"|x| \ge |y|"),
        (r"\mid x - y \mid \le D(p \mid\mid q)", r"|x - y| \le D(p \| q)"),
        (r"f|_{0} + g|_{1} + h|_{2} = 1", r"\left. f \right|_0 + g\Big|_1 + h\vert_2 = 1"),
        (r"\|.\|_2 = f(.|x) + g(x, .)", r"\|\cdot\|_2 = f(\cdot \mid x) + g(x, \cdot)"),
        (r"a = b.c + 2 . 3", r"a = b \cdot c + 2 \cdot 3"),
        (r"\{1, . . . , n\} = \{1, \cdot\cdot\cdot, n\}", r"\{1, \dots, n\} = \{1, \dots, n\}"),
        (r"P(\cup_i A_i) = \otimes_j B_j", r"P(\bigcup_i A_i) = \bigotimes_j B_j"),
        (r"\min_T <C, T> + 1 = 2<x, y>", r"\min_T \langle C, T\rangle + 1 = 2\langle x, y\rangle"),
        (r"x < a, b > y", r"x < a, \quad b > y"),
        (r"1_{]0,1[} = 1_{[0,1[}", r"1_{(0,1)} = 1_{[0,1)}"),
        (r"x^(k+1) = e^(f(x))", r"x^{(k+1)} = e^{(f(x))}"),
        (r"\textbf{A}\textbf{x} = \mbox{\boldmath $\beta$}", r"\mathbf{A}\mathbf{x} = \bm\beta"),
        (r"y = ln(x) + arg\,max_a f", r"y = \log(x) + \arg\max_a f"),
        (r"\unknown{a < b}{c} = 1", r"\unknown(a < b, c) = 1"),
        (r"\alpha{x} = \set{y \given y > 0}", r"\alpha x = \{y \mid y > 0\}"),
        (r"\sum_{i=1 \atop i \ne j} a_i", r"\sum_{i=1 : i \ne j} a_i"),
        (r"a = 1 ~~~~ b = 2 \hspace{5mm} c = 3", r"a = 1 \quad b = 2 \quad c = 3"),
        (r"a = \max_i \quad f_i \le 3", r"a = \max_i f_i \le 3"),
        (r"a_t \le b \ (t \ge 1)", r"a_t \le b \text{ for } t \ge 1"),
        (r"a = b \; (2)", "a = b"),
        (r"a = b \quad Jensen", "a = b"),
        (r"a = b \quad (Eq. 3)", "a = b"),
        (r"a &\le b && y \ge 0 \\ &\le c", r"a \le b \le c, \quad y \ge 0"),
        (r"a = b \quad \to \quad c = d", r"a = b \implies c = d"),
        (r"x^-1 + x^10 != 10 000 + 1{,}5", r"x^{-1} + x^{10} \ne 10000 + 1.5"),
        (r"1\!\!1_A + |\!|x|\!| \in {\rm I\!R}", r"\mathbb{1}_A + \|x\| \in \mathbb{R}"),
        (r"(0 \: 1) = (a \quad b)", r"(\begin{matrix} 0 & 1 \end{matrix}) = (\begin{matrix} a & b \end{matrix})"),
        (r"f = \left( \begin{aligned} &a \\ &+ b \end{aligned} \right)", "f = (a + b)"),
        (r"a \le b \quad for \ all \ x > 0", r"a \le b \text{ for all } x > 0"),
        (r"a \le b \quad \mathrm{for\ all}\ x > 0", r"a \le b \text{ for all } x > 0"),
        (r"a = b \quad {\rm and} \quad c = d", r"a = b \text{ and } c = d"),
        (r"a \le b \quad w.p. \; 1 - \delta", r"a \le b \text{ w.p. } 1 - \delta"),
        (r"a \le b \text{ with probability} \ge p", r"a \le b \text{ with probability at least } p"),
        (r"a \le b \quad a.s.", r"a \le b"),
        (r"a \le \\ \le b - \\ - c", r"a \le b - c"),
        (r"a &\le b \\ &\vdots \\ &\le c", r"a \le b \le \dots \le c"),
        (r"a &= b \\ &\vdots \\ c &= d", r"a = b \\ c = d"),
        (r"a = b \quad \cdots (1)", "a = b"),
        (r"a = b \eqno(1)", "a = b"),
        (r"a = 1\tag{2}", "a = 1"),
        (r"\arraycolsep=1.4pt \MoveEqLeft[3] a \\[\jot] &= b \displaybreak[0] \footnotemark", "a = b"),
        (r"\begin{small} \begin{multlined}[t][9cm] a = \\ \mathlarger{b} \end{multlined} \end{small}", "a = b"),
        (r"\begin{bmatrix*}[r] 1 \\ [c] \end{bmatrix*}", r"\begin{bmatrix} 1 \\ {[c]} \end{bmatrix}"),
        (r"a = b \numberthis \label{x}", "a = b"),
        (r"a = b \ (\approx 0.7)", "a = b"),
        (r"a = b \quad \leftarrow \text{by symmetry}", "a = b"),
        (r"a = b \quad \text{(by Lemma } 2)", "a = b"),
        (r"\text{Regret}: R = 1", "R = 1"),
        (r"a \le_{(i)} b", r"a \le b"),
        (r"\left\{ \begin{aligned} a &= b \\ c &= d \end{aligned} \right.", r"a = b \\ c = d"),
        (r"f = \Bigg\{ \begin{array}{ll} 1 & x > 0 \\ 0 & \mathrm{otherwise} \end{array}", CASES),
        (r"f = \begin{dcases*} 1 &\quad if $x > 0$ \\ 0 & otherwise \end{dcases*}", CASES),
        (r"f = \cases{1 & x > 0 \cr 0 & \hbox{otherwise}}", CASES),
    ],
)
def test_a_habit_reads_like_the_careful_spelling(typed, careful):
    assert reading(typed) == reading(careful)


@pytest.mark.parametrize(
    ("latex", "count"),
    [
        (r"a = n(n-1)\cdots(1)", 4),
        (r"a = b \cdot c.", 3),
        (r"a = i f", 2),
    ],
)
def test_a_product_keeps_its_factors(latex, count):
    (link,) = parse(latex).links
    assert len(link.right.factors) == count


def test_a_full_stop_may_end_a_quantifier():
    (link,) = parse(r"\forall x.f(x) \ge 0").links
    assert (str(link), link.quantified) == (r"f (x) \ge 0", ("x",))


@pytest.mark.parametrize("latex", [r"K(\cdot, \cdot | b)", r"A[i, :] + A_{i\cdot}", r"\{+, -\}", "S(t-)", r"x_\pm"])
def test_a_sign_may_hold_a_place(latex):
    (statement,) = parse(latex).statements
    assert any(node.kind == "blank" for node in statement.tree.walk())


@pytest.mark.parametrize(
    "latex",
    [r"a \le \frac{+}{=}", r"a \le (b + c +)^2 \cdot", r"a = \cup B", "a = < b", r"a = 2 \, 3", r"\frac{a \cdot}{b}"],
)
def test_a_missing_operand_is_still_an_error(latex):
    with pytest.raises(FormulaError):
        parse(latex)


def test_a_column_of_signed_entries_stays_a_table():
    (link,) = parse(r"v = \left( \begin{array}{c} a \\ -b \end{array} \right)").links
    assert link.right.inside("( )").kind == "table"


def test_a_reference_may_be_the_left_side():
    (link,) = parse(r"(\ref{one}) &\le 1").links
    assert link.left.kind == "bracket"
