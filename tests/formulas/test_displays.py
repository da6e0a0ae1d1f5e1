import pytest

from audit.reading.formulas import parse


def links(latex):
    return [link.latex for link in parse(latex).links]


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"a \le b = c.", [r"a \le b", "b = c"]),
        (r"\begin{align*} a &\le b, \\ &= c \\ &\quad + d \end{align*}", [r"a \le b", "b = c + d"]),
        (r"& a \\ \le{}& b \\[2pt] <& c", [r"a \le b", "b < c"]),
        (r"a &=& b \nonumber \\ c &=& d", ["a = b", "c = d"]),
        (r"a &= b \\ -c &= d", ["a = b", "-c = d"]),
        (r"a &= b \\ & - c \le d", ["a = b - c", r"b - c \le d"]),
        (r"a &= b & c &= d", ["a = b", "c = d"]),
        (r"a = 1, \quad b = 2 \quad\text{and}\quad c = 3", ["a = 1", "b = 2", "c = 3"]),
        (r"a \le \Big[ b \\ & + c \Big]", [r"a \le \Big[ b + c \Big]"]),
        (r"x, y \in S", [r"x \in S", r"y \in S"]),
        (r"0 \le x^2, x^3", [r"0 \le x^2", r"0 \le x^3"]),
        (r"0 \le x, y \le 1", [r"0 \le x", r"0 \le y", r"x \le 1", r"y \le 1"]),
        (r"a \le \dots \le b", [r"a \le \dots \le b"]),
        (r"a &= b \\ \intertext{and so} &\le c", ["a = b", r"b \le c"]),
        (r"\text{Total cost} = 3", [r"\text{Total cost} = 3"]),
        (r"\mathbf{x_t} \le \log{x} < \hat{y_{t}}", [r"\mathbf{x_t} \le \log{x}", r"\log{x} < \hat{y_{t}}"]),
        (r"a \le b \quad \text{(by Jensen)} \quad \le c", [r"a \le b", r"b \le c"]),
        (r"a \le b \ (\text{by Jensen}), \ c \le d", [r"a \le b", r"c \le d"]),
        (r"a &\le b \\ & \quad (\text{by Jensen}) \\ &\le c", [r"a \le b", r"b \le c"]),
        (r"a \le 2 \text{(I)} + c", [r"a \le 2 \text{(I)} + c"]),
        (r"\neg a \le b", []),
        (r"f(x) + 1", []),
        (r"\quad \text{nothing here}", []),
    ],
)
def test_a_display_is_cut_into_links(latex, expected):
    assert links(latex) == expected


def test_links_know_their_place():
    latex = "a + 1 &\\le b \\\\\n &= {c}^2"
    first, second = parse(latex).links
    assert (latex[first.start : first.end], latex[first.at :][:3]) == (r"a + 1 &\le b", r"\le")
    assert (latex[second.start], latex[second.at], second.end) == ("b", "=", len(latex))


def test_reasons_and_tags_stay_with_their_row():
    latex = r"a &\le b && \text{(by Jensen)} \tag{1} \\ &\overset{(i)}{=} c \\ &< d \quad (\text{since } x \le 1)"
    found = parse(latex).links
    assert [link.reason for link in found] == ["(by Jensen)", "(i)", r"(since x \le 1)"]
    assert [link.tag for link in found] == ["1", "", ""]


@pytest.mark.parametrize(
    ("latex", "conditions"),
    [
        (r"x_t \le 1, \quad \forall t \in [T]", [r"t \in [T]"]),
        (r"\forall t \in [T]: x_t \le 1", [r"t \in [T]"]),
        (r"\forall t \in [T],\ x_t \le 1", [r"t \in [T]"]),
        (r"x_t \le y \text{ for all } t \ge 1 \text{ and } y > 0", [r"t \ge 1", "y > 0"]),
        (r"x_t \le 1, \quad t = 1,\dots,T", [r"t \in \{1, \dots, T\}"]),
        (r"x_t \le 1 \qquad (t \ge 2)", [r"t \ge 2"]),
        (r"f(x) \le 1, \quad 0 < x < 1", ["0 < x", "x < 1"]),
        (r"\text{if } x > 0 \text{ then } y \le 1", ["x > 0"]),
        (r"x_t \le 1 \\ \text{for all } t \ge 1", [r"t \ge 1"]),
    ],
)
def test_conditions_are_not_statements(latex, conditions):
    (link,) = parse(latex).links
    assert [str(condition) for condition in link.conditions] == conditions


def test_a_second_claim_is_not_taken_for_a_condition():
    assert links(r"f(x) \le 1, \quad g(x) \le 2, \quad y \le 3") == [r"f(x) \le 1", r"g(x) \le 2", r"y \le 3"]


@pytest.mark.parametrize(
    ("latex", "conditions"),
    [
        (r"a = 1, \quad \forall t \ge 1, x_t \le 1", [[], [r"t \ge 1"]]),
        (r"x_t \le 1 \ \forall t \ge 1, \quad y_t \le 2", [[r"t \ge 1"], []]),
        (r"f(x) \ge 0 \text{ for } x > 0 \text{ and } g(x) \le 1", [["x > 0"], []]),
        (r"a_t = 1, \ b_t = 2 \quad \forall t \ge 1", [[r"t \ge 1"]] * 2),
        (r"\forall t \ge 1: a_t = 1 \text{ and } b_t = 2", [[r"t \ge 1"]] * 2),
        (r"\forall t \ge 1: \\ a_t = 1 \\ b = 2", [[r"t \ge 1"], []]),
    ],
)
def test_a_quantifier_swallows_no_claim(latex, conditions):
    assert [[str(condition) for condition in link.conditions] for link in parse(latex).links] == conditions


def test_a_bare_quantifier_names_its_letters():
    assert parse(r"f(x) \le f(y) \quad \forall x, y").links[0].quantified == ("x", "y")


def test_cues_between_statements():
    statements = parse(r"a < b \Rightarrow c < d \iff e < f, \text{ where } f = 1").statements
    assert [statement.cue for statement in statements] == ["", "implies", "iff", "where"]


@pytest.mark.parametrize(
    "words",
    [r"\text{ with probability } 1 - \delta", r"\text{ for some } c > 0", r"\quad\text{for $n$ large enough}"],
)
def test_words_that_limit_a_relation_are_kept(words):
    assert parse(r"a \le c n" + words).links[0].qualifier


def test_a_run_of_names_is_one_link_about_each():
    (link,) = parse(r"x_1, \dots, x_n > 0").links
    assert (str(link), str(link.conditions[0])) == ("x_{i} > 0", r"i \in \{1, \dots, n\}")
    (link,) = parse(r"x_1 \ge \dots \ge x_n").links
    assert (str(link), str(link.conditions[0])) == (r"x_{i} \ge x_{i + 1}", r"i \in \{1, \dots, n - 1\}")
