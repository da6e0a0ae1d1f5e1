"""Words that may narrow a claim or withhold it, wherever they stand.

Other unfamiliar words do so only in the place of a condition, once context lines have declared the symbols.
To leave a word out may cost a false alarm; to put one in wrongly costs a question.
"""

from __future__ import annotations

from collections.abc import Iterable

# Each is the start of a word, or a whole word if it ends in a full stop.
_TRAITS = """
    orthog orthon perpendic parallel. collinear align commut symmetric diagonal invertib singular definite. psd
    semidefinite unit. unitar isometr idempot projection. rotation stochastic. sparse sparsi eigenvec binary boolean
    integer integral. even. odd. prime. rational sign. signs. positive negative nonneg nonpos nonzero small tiny large
    big. bigger huge high. higher low. modest moderate mild negligib close. near far. sorted ordered distinct identical
    equal. coincid agree match balanc fair. unbiased uncorrelated disjoint feasib admissib optimum optimal optimi
    minimiz minimis maximiz maximis stationar equilibri converge interior boundary extrem tight separable realiz realis
    noiseless homogen isotrop degenera vanish bounded. boundedness exceed covarian gram. correlat
    origin. lipschitzness distribution. simplex"""
_TREATMENTS = """
    normali rescal scaled scaling centre centri center whiten standardi clip truncat rounding sorting reorder relabel
    permut tune doubling tuning calibrat choos choice chose pick adjust shrink shrunk restrict constrain confin
    conditioning initiali suitabl appropriate proper. properly judicious symmetry generality"""
_ATTITUDES = """
    asserted claimed. claims. alleg purport believ think thought. conjectur speculat guess suspect expect. expects.
    tempt hope hopi wish ideal dream pretend imagin hypothe postulat posit. stipulat impos enforc demand insist ensure.
    seek sought search solv solution root. roots. whether ask terminat stop halt until called. declar errone equating
    slip. lineari misconce misstat myth attempt onward mistaken typo misprint flaw fallac bogus student beginner novice
    careless naive heuristic informal moral loose crudely rough approxim essentially basically effectively nearly
    practic empiric experiment numeric ignor neglect suggest seem appear. appears. apparent presum perhaps probabl likel
    plausib generic local ultimately occasional frequent rare counterexample"""
_TUNINGS = "balanc optimum optimal optimi minimiz minimis maximiz maximis tune tuning choos choice chose pick"
TUNING = frozenset(_TUNINGS.split())  # these only explain a value that their sentence gives
TREATING = frozenset(_TREATMENTS.split())
NARROWING = TREATING.union(_TRAITS.split())
HEDGING = frozenset(_ATTITUDES.split())  # ways to mention a relation without asserting it


def any_is(words: Iterable[str], stems: frozenset[str]) -> bool:
    return any(f"{word}."[:length] in stems for word in words for length in range(3, len(word) + 2))
