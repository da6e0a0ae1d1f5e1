"""Orders of growth, as relations between two quantities in the limit that the context names.

The hidden constant depends on no symbol of the right side, and may depend on the others. The soft forms also hide
powers of logarithms.
"""

from audit.terms.core import Operator
from audit.terms.ops.signatures import comparison
from audit.terms.printing import RELATION


def _order(name: str, letter: str) -> Operator:
    return Operator(name, comparison, f"#1 = {letter}(#2)", (RELATION,))


big_o = _order("big_o", "O")
big_omega = _order("big_omega", r"\Omega")
big_theta = _order("big_theta", r"\Theta")
little_o = _order("little_o", "o")
little_omega = _order("little_omega", r"\omega")
soft_o = _order("soft_o", r"\tilde{O}")
soft_omega = _order("soft_omega", r"\tilde{\Omega}")
soft_theta = _order("soft_theta", r"\tilde{\Theta}")
ORDERS = (big_o, big_omega, big_theta, little_o, little_omega, soft_o, soft_omega, soft_theta)
