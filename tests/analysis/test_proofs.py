"""True claims are proved, and their near misses are not: neither by the search nor by the rules called directly."""

from dataclasses import replace

import pytest

from audit.claims import Chance
from audit.claims.results.proofs import Proof
from audit.proving import prove, prover
from audit.proving.kernel import Failure, OutOfSteps, Scope
from audit.proving.ledger import Ledger
from audit.proving.rules import calculus, concentration, means, moments, tails
from audit.proving.rules.calculus import Start, X
from audit.proving.rules.past import is_known
from audit.proving.tactics import worlds
from audit.proving.tactics.search import Strategy
from audit.reading.meaning import read_claims
from audit.stressing import stress
from audit.terms import ONE, ZERO, ops

N = r"let n \in \mathbb{N}"
LIMIT = N + r"; assume n \to \infty"
EACH = r"for i \in \{1,\dots,n\}"
SIGNS = rf"random S_i \sim \mathrm{{Rad}} {EACH}"
NOISE = rf"random Z_i \sim \mathrm{{subG}}(1) {EACH} given the past"
ADAPTED = rf"{N}; let t \in \{{1,\dots,n\}}; let w_i \in [-1,1] {EACH}; {NOISE}"


def read(context, claim):
    (found,) = read_claims(context.replace("; ", "\n"), claim)
    return found


def scope_of(claim):
    return Scope(claim.judgement.context, Strategy(), Ledger(20_000, []))


@pytest.mark.parametrize(
    ("context", "claim", "right", "wrong", "ground"),
    [
        (r"let v \in [0,\infty)", r"\log(1+v) \le \frac{v(6+v)}{6+@v}", "4", "4.1", "calculus"),
        (r"let v \in [0,@]", r"e^{v} \le 1 + v + 0.9v^2", "1.5", "1.6", "ball arithmetic"),
        (r"let v \in (0,\infty)", r"e^{1/v} > 1 + \frac{@}{v} + \frac{1}{2v^2}", "1", "1.01", "calculus"),
        (r"let a, b \in (0,\infty)", r"a\log(1+b/a) \le @\sqrt{ab}", "0.81", "0.8", "calculus"),
        (rf"{N}; {SIGNS}", r"\mathbb{E}[\max_{1 \le t \le n} (\sum_{i=1}^t S_i)^2] \le @n", "4", "1", "probability"),
        (rf"{N}; {SIGNS}", r"\mathbb{P}(\max_{1 \le t \le n} |\sum_{i=1}^t S_i| \ge 1) \le @n",
         "1", "0.9", "probability"),
        (rf"{N}; {SIGNS}", r"\mathbb{E}[\max_{1 \le i \le n} i S_i] \le @\sqrt{2\log n}", "n", "0.5", "probability"),
        (r"random V \sim \mathrm{subG}(1)", r"\mathbb{E}[|V|^3] \le @", "3", "1", "probability"),
        (r"random V \sim \mathrm{subG}(1)", r"\mathbb{E}[e^{|V|}] \le @\sqrt{e}", "2", "1", "probability"),
        (r"let s \in [0,1]; random V \sim \mathrm{subG}(s)", r"\mathbb{P}(V @ 2s) \le e^{-2}",
         ">", r"\ge", "probability"),
        (rf"{N}; random W_i \sim \mathrm{{Exp}}(1) {EACH}", r"\mathbb{E}[\max_{1 \le i \le n} W_i] \le @ + \log n",
         "1", "0.9", "probability"),
        (N, r"\sum_{i=1}^n i^{-4} \le @", "1.09", "1.08", "calculus"),
        (rf"{N}; let u \in (0,\infty); random V_i \sim \mathrm{{Unif}}(-1,1) {EACH}",
         r"\mathbb{P}(|\sum_{i=1}^n V_i| > u) \le 2e^{-u^2/(@n)}", "2", "0.2", "probability"),
        (rf"{N}; random W_i \sim \mathrm{{Exp}}(2) {EACH}",
         r"\mathbb{E}[(\sum_{i=1}^n W_i)^2] = n(n+@)/4", "1", "2", "probability"),
        (r"random V, W \sim \mathrm{Exp}(1)", r"\mathbb{P}(V + W > @) \le \mathbb{P}(V > 5) + \mathbb{P}(W > 5)",
         "10", "5", "logic"),
        (rf"{N}; random g \sim \mathcal{{N}}(0, 4I_n)", r"\mathbb{E}[\|g\|] \le @\sqrt{n}", "2", "1.9", "probability"),
        (ADAPTED, r"\mathbb{E}[e^{w_t Z_t} \mid \mathcal{F}_{t-1}] \le e^{w_t^2/@}", "2", "3", "probability"),
        (r"let m \in [0,1]; random V \in [0,1] with mean m", r"\mathbb{E}[V^3] \le @ m", "1", "0.9", "probability"),
        (r"random V \sim \mathrm{subG}(1)", r"\mathbb{E}[e^{V^2/4}] \le \sqrt{@}", "2", "1.9", "probability"),
        (LIMIT, r"\sum_{i=1}^n i^{-1/4}\log i = O(n^{3/4}\log^{@} n)", "1", "0.9", "growth"),
        (LIMIT + r"; let d \in \mathbb{N}", r"\sqrt{dn}\log(dn) = \tilde{O}(d^{@}\sqrt{n})", "1/2", "1/3", "growth"),
        (LIMIT, r"n - \sqrt{n^2-1} = O(n^{-@})", "1", "2", "growth"),
    ],
)  # fmt: skip
def test_a_claim_is_proved_and_its_near_miss_refuted(context, claim, right, wrong, ground):
    true, false = (read(context.replace("@", value), claim.replace("@", value)) for value in (right, wrong))
    assert ground in prove(true).trusted
    assert stress(false, seed=0).witness or stress(false, seed=0, effort="full").witness
    assert not isinstance(prover.prove(false, steps=6_000), Proof)


@pytest.mark.parametrize(
    ("f", "start"),
    [
        (1 - 1 / X, Start(-ONE, True)),  # rises on each side of a pole
        (ops.absolute(X) - 1, Start(-ONE, True)),  # falls before a kink
        (X - 2, Start(ZERO, True)),  # starts below 0
        (1 / X - 1, Start(ops.INFINITY, False, ())),  # falls to a negative limit
        (ops.log(X), Start(ZERO, True, ())),  # rises from -∞
        (-X, Start(ops.INFINITY, True, ())),  # infinity is on the other side
    ],
)
def test_the_mean_value_rule_checks_its_hypotheses(f, start):
    claim = read(r"let v \in (0,\infty)", r"v \ge 0")
    with pytest.raises(Failure):
        calculus.by_derivative(scope_of(claim), f, claim.judgement.conclusion.args[1], start, strictly="")


@pytest.mark.parametrize(
    ("quantity", "is_centred"),
    [
        (r"\sum_{i=1}^n w_i Z_i", True),
        (r"\sum_{i=1}^n Z_1", False),
        (r"\sum_{i=1}^n Z_i Z_i", False),
        (r"\sum_{i=1}^n w_n Z_i", False),
    ],
)
def test_hoeffding_needs_martingale_differences(quantity, is_centred):
    claim = read(ADAPTED, rf"\mathbb{{P}}({quantity} \ge 1) \le 1")
    event = claim.judgement.conclusion.args[0].args[0]
    if is_centred:
        assert concentration.tail(scope_of(claim), event).formula.args[0] is ops.probability(event)
    else:
        with pytest.raises(Failure):
            concentration.tail(scope_of(claim), event)


@pytest.mark.parametrize(
    ("quantity", "known"), [("w_t", True), ("Z_t", False), ("y_{t-1}", True), ("y_t", False), ("w_n", False)]
)
def test_what_is_known_before_a_draw(quantity, known):
    claim = read(rf"{ADAPTED}; define y_0 = 0; define y_i = y_{{i-1}}/2 + w_i Z_i {EACH}", rf"{quantity} \le t")
    term, t = claim.judgement.conclusion.args
    assert is_known(scope_of(claim), term, t - 1) == known


@pytest.mark.parametrize(
    "quantity", [r"Y e^{Z^2}", r"e^{Z^2} - e^{Y^2}", r"e^{YZ}", r"e^{2Z^2} - e^{Z^2}", r"Z e^{Z^2}"]
)
def test_a_mean_that_diverges_is_not_taken_to_exist(quantity):
    claim = read(r"random Y, Z \sim \mathcal{N}(0,1)", rf"\mathbb{{E}}[{quantity}] \le 0")
    for exists in (moments.integrable, means.has_value):
        with pytest.raises(Failure):
            exists(scope_of(claim), claim.judgement.conclusion.args[0])


@pytest.mark.parametrize(("factor", "holds"), [("1/2", True), ("1/4", False)])
def test_ville_needs_a_supermartingale(factor, holds):
    context = rf"{ADAPTED}; define M_k = \exp(\sum_{{i=1}}^k Z_i - ({factor}) k) for k \in \{{0,\dots,n\}}"
    claim = read(context, r"\mathbb{P}(\max_{1 \le k \le n} M_k \ge 20) \le 1/20")
    event = claim.judgement.conclusion.args[0].args[0]
    try:
        proved = tails.ville(Scope(claim.judgement.context, Strategy(), Ledger(8_000, [])), event, ZERO, ONE, 2)
    except (Failure, OutOfSteps):
        proved = None
    assert (proved is not None) == holds


def test_a_quantity_known_through_a_bound_has_no_better_rate():
    context = rf"{LIMIT}; let d \in \mathbb{{N}}; let c \in (0,\infty); {NOISE}; define R = \sum_{{i=1}}^n Z_i"
    bound = replace(read(context, r"R \le c d \sqrt{n} \log(1+n)"), id="bound")
    soft, sharp = (read(context, rf"R = {order}(d\sqrt{{n}})") for order in (r"\tilde{O}", "O"))
    assert prove(soft, [bound]).premises == ("bound",)
    stuck = prove(sharp, [bound])
    assert stuck.unsupported and stuck.missing.endswith("d√n log n") and not stress(sharp, seed=0).witness
    likely = replace(bound, judgement=replace(bound.judgement, chance=Chance(ONE / 2)))
    assert not isinstance(prove(soft, [likely]), Proof)


def test_a_family_that_is_tied_to_a_draw_is_not_known_before_it():
    claim = read(rf"{ADAPTED}; let r_i \in \mathbb{{R}} {EACH}; assume r_i \ge Z_i {EACH}", r"r_t \le t")
    term, t = claim.judgement.conclusion.args
    assert not is_known(scope_of(claim), term, t - 1)


def test_hypotheses_that_block_the_limit_prove_nothing():
    assert not isinstance(prove(read(LIMIT + r"; assume n \le 10", "n = O(1)")), Proof)
    assert not isinstance(prove(read(LIMIT + r"; let m \in \{1,\dots,n\}", r"m = O(\log n)")), Proof)
    tied = LIMIT + r"; let K \in \mathbb{N}; let h \in (0,1); assume hK \le 1"
    assert not isinstance(prove(read(tied, "K^2 n = O(Kn)")), Proof)


@pytest.mark.parametrize("quantity", ["Z_s", r"\sum_{i=1}^t Z_i", "Y"])
def test_a_draw_that_may_be_past_is_not_averaged_out(quantity):
    context = rf"{ADAPTED}; let s \in \{{1,\dots,n\}}; random Y \sim \mathcal{{N}}(0,1)"
    claim = read(context, rf"\mathbb{{E}}[{quantity} \mid \mathcal{{F}}_{{t-2}}] = 0")
    assert not isinstance(prover.prove(claim, steps=4_000), Proof)


COINS = rf"{N}; let m \in [0,1]; let h \in (0,1); random V_i \in [0,1] with mean m {EACH}"
FOREVER = rf"let h \in (0,1); let w_i \in \mathbb{{R}} {EACH}; {NOISE}".replace(EACH, r"for i \in \mathbb{N}")
ADAPTED_COINS = (
    rf"{N}; let h \in (0,1); let q_i \in [0,1] {EACH}; random V_i \sim \mathrm{{Ber}}(q_i) {EACH} given the past"
)
FALLING = rf"{N}; let c \in (0,\infty); let a_i \in [0,c] for i \in \mathbb{{N}}"


@pytest.mark.parametrize(
    ("context", "claim", "right", "wrong"),
    [
        (N, r"\sum_{i=1}^n \frac{\log i}{\sqrt{i}} \le @\sqrt{n}\log n", "2", "1.9"),
        (N, r"\int_1^n \frac{\log u}{u} \, du = \frac{\log^2 n}{@}", "2", "3"),
        (N, r"\int_0^\infty \frac{1}{(n+u)^@} \, du = 1/n", "2", "1"),
        (N, r"\int_0^n u^{-@} \, du \ge 0", "1/2", "1"),
        (N, r"\lfloor n/3 \rfloor \ge (n-@)/3", "2", "1"),
        (rf"{N}; let S \subset [n]", r"|S| \le n - @", "0", "1"),
        (FALLING, r"\sum_{i=1}^n i^{@} (a_i - a_{i+1}) \le c n^{@}", "1/2", "-1"),
        (FALLING, r"\min_{i \in [n]} a_i \le \frac{1}{n + @} \sum_{i=1}^n a_i", "0", "1"),
        (COINS, r"\mathbb{P}(\sum_{i=1}^n V_i \ge (1+h) n m) \le e^{-h^2 n m/@}", "3", "2"),
        (COINS, r"\mathbb{P}(\sum_{i=1}^n V_i \le (1-h) n m) \le e^{-h^2 n m/@}", "2", "1.9"),
        (rf"{N}; random V_i \sim \mathrm{{Rad}} {EACH}", r"\mathbb{E}|\sum_{i=1}^n V_i| \ge \sqrt{n/@}", "2", "1.9"),
        (ADAPTED_COINS, r"\mathbb{P}(\sum_{i=1}^n V_i \ge @\sum_{i=1}^n q_i + \log(1/h)) \le h", "2", "1.5"),
        (ADAPTED_COINS, r"\mathbb{E}[\sum_{i=1}^n V_i] \le @ n", "1", "0.9"),
        (FOREVER, r"\mathbb{P}(\exists t \in \mathbb{N}: Z_t \ge \sqrt{2\log(2t^@/h)}) \le h", "2", "1"),
        (FOREVER, r"\mathbb{P}(\exists t \in \mathbb{N}: \sum_{i=1}^t (w_i Z_i - w_i^2/@) \ge \log(1/h)) \le h",
         "2", "3"),
        (FOREVER, r"\mathbb{P}(\exists t \in \mathbb{N}: \sum_{i=1}^t (w_{@} Z_i - w_{@}^2/2) \ge 1) \le 1/e",
         "i", "i+1"),
    ],
)  # fmt: skip
def test_a_claim_is_proved_but_not_its_near_miss_even_unsteered(context, claim, right, wrong, monkeypatch):
    true, false = (read(context, claim.replace("@", value)) for value in (right, wrong))
    assert isinstance(prove(true), Proof)
    monkeypatch.setattr(worlds, "_outermost", lambda *_: None)
    assert not isinstance(prover.prove(false, steps=5_000), Proof)


def test_the_rate_of_a_mean_follows_from_bounds_with_a_constant():
    size = r"\mathbb{E}[|\sum_{i=1}^n S_i|]"
    assert "growth" in prove(read(f"{LIMIT}; {SIGNS}", rf"{size} = \Theta(\sqrt{{n}})")).trusted
    assert not isinstance(prove(read(f"{LIMIT}; {SIGNS}", rf"-{size} = O(1)"), steps=8_000), Proof)
