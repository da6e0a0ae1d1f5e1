"""Every operator, each declared once: `ops.sqrt(x)`, `term.op is ops.sqrt`, `case Term(ops.sqrt, (x,))`."""

from audit.terms.ops.binders import *
from audit.terms.ops.chance import *
from audit.terms.ops.functions import *
from audit.terms.ops.growth import *
from audit.terms.ops.linear import *
from audit.terms.ops.logic import *
from audit.terms.ops.scalars import *
from audit.terms.ops.sets import *
