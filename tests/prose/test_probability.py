import pytest


def summary(claim):
    judgement = claim.judgement
    return judgement.chance and (judgement.chance.direction, repr(judgement.chance.bound), len(judgement.variables))


@pytest.mark.parametrize(
    ("text", "direction", "bound", "outside"),
    [
        (r"With probability at least $1-\delta$, for all $t$, $X_t<5$.", "at least", r"1 - \delta", 0),
        (r"For all $t$, with probability at least $1-\delta$, $X_t<5$.", "at least", r"1 - \delta", 1),
        (r"For all $t$ simultaneously, w.p. $1-\delta$, $X_t<5$.", "at least", r"1 - \delta", 0),
        (r"With probability $\ge 1-\delta$, $X_t<5$.", "at least", r"1 - \delta", 1),
        (r"Then $X_t<5$ for all $t$ on a probability-$1-\delta$ event.", "at least", r"1 - \delta", 0),
        (r"Then $X_t>5$ with probability at most $\delta$.", "at most", r"\delta", 1),
        (r"Except with probability $\delta$, $X_1<5$ and $X_1>-5$.", "at least", r"1 - \delta", 0),
        (r"$$X_1<5 \quad\text{with probability at least } 1-\delta.$$", "at least", r"1 - \delta", 0),
        (r"For $p \in (0,1)$, with probability $1-p$, for all $t \le T$, $X_t<1/p$.", "at least", "1 - p", 0),
    ],
)
def test_a_statement_of_probability_is_one_claim(read, text, direction, bound, outside):
    (claim,) = read(text).claims
    assert (summary(claim), claim.doubt) == ((direction, bound, outside), None)


def test_it_stands_on_the_line_of_the_event(read):
    (claim,) = read(r"With probability at least $1-\delta$, ¶ $$X_1<5.$$").claims
    assert claim.span.line == 3


def test_reasons_and_sure_links_take_no_probability(read):
    text = r"Using $X_1<X_1+1$, with probability $1-\delta$ we get $X_1<x<x+1$, since $X_2^2+1>0$."
    assert [bool(claim.judgement.chance) for claim in read(text).claims] == [False, True, False, False]


def test_a_claim_relies_on_earlier_events_but_not_on_its_own_theorem(read):
    text = (
        r"**Theorem 1.** With probability $1-\delta$, $X_1<9$. ¶ **Proof.** First $X_1<8$. "
        r"With probability $1-\delta$, $X_1<7$. Hence $X_1<10$ and $x^2+1>0$ and $\mathbb{E}[X_1]<1$. ∎ ¶ "
        r"**Theorem 2.** We have $X_1<11$. ¶ **Proof.** We have $X_1<12$. ∎"
    )
    claims = read(text).claims
    latex = {claim.id: claim.latex for claim in claims}
    events = {claim.latex: [latex[event.claim] for event in claim.judgement.events] for claim in claims}
    assert {claim: found for claim, found in events.items() if found} == {
        "X_1 < 10": ["X_1 < 7"],
        "X_1 < 12": ["X_1 < 9"],
    }
    assert repr(claims[3].judgement.events[0].failure) == r"\delta"


@pytest.mark.parametrize(("words", "events"), [("Work outside that event.", [r"\neg (3 < X_{1})"]), ("", [])])
def test_a_bound_in_a_formula_gives_an_event_only_where_the_text_says_so(read, words, events):
    claim = read(rf"We have $\mathbb{{P}}(X_1>3) \le 0.01$. {words} Then $X_1<4$.").claims[-1]
    assert [repr(event.conclusion) for event in claim.judgement.events] == events


def test_the_event_of_a_lemma_is_known_only_where_its_hypotheses_hold(read):
    text = r"**Lemma.** Suppose $x>3$. With probability $1/2$, $X_1<x$. ¶ **Proof.** Clear. ∎ ¶ Hence $2X_1<2x$."
    (event,) = read(text).claims[-1].judgement.events
    assert [repr(condition) for condition in event.conditions] == ["3 < x"]


@pytest.mark.parametrize("words", ["Almost surely", "With probability $1$", "On the complement of this event"])
def test_a_claim_that_is_made_without_the_event_does_not_get_it(read, words):
    assert read(rf"With probability $1-\delta$, $X_1<5$. {words}, $2X_1<10$.").claims[-1].judgement.events == ()
