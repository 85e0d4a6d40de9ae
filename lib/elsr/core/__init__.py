"""The mathematics, on NumPy and SciPy alone: no files, no cache and no clock.

Read `logistic`, `optimizers`, `prox`, `ridge`, `admm` and `certificate` first. The other modules
make those faster. The names below are those that most chapters use.
"""

from elsr.core.certificate import Problem, lower_bound
from elsr.core.neighbours import nearest, unit_rows
from elsr.core.ridge import eigenbasis
