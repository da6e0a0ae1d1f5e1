"""The normal form of scalar and matrix terms. Trusted: the result equals the term wherever the term is defined."""

from audit.proving.normal import binders, matrices, scalars
from audit.proving.normal.core import Normaliser

__all__ = ["Normaliser", "binders", "matrices", "scalars"]
