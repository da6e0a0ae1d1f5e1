"""All that a `proved` takes on trust. Each rule of the kernel names one entry."""

TRUSTED = {
    "logic": "Substitution, the connectives and quantifiers, induction, and the context's own declarations.",
    "normal form": "The laws of rings, powers, logarithms, matrices and finite sums by which terms are rewritten.",
    "order": "Signs and monotonicity of the operators, and non-negative combinations checked in exact rationals.",
    "sums": "Comparing, splitting, shifting and exchanging finite sums; the defining properties of extrema.",
    "matrices": "The Loewner order, det AB = det A det B, the Neumann series and the spectral theorem.",
    "union bound": "Events that fail with probabilities p and q both hold except with probability p + q.",
    "ball arithmetic": "Arb's enclosures of constants and of functions on intervals.",
    "calculus": "The rules of differentiation and the mean value theorem.",
    "growth": "The axioms of orders of magnitude, with Z3's linear arithmetic as an oracle.",
    "probability": "Linearity, independence, the named laws' densities and moments, the tower rule, and the "
    "inequalities of Markov, Hoeffding, Bernstein, Khintchine, Doob and Ville.",
    "nlsat": "Z3's decision procedure for polynomial inequalities, as an oracle.",
    "library": "The lemmas' derivations in SymPy's ring arithmetic, and any axiom that a proof names.",
}
