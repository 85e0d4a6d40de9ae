"""The mathematics, on NumPy and SciPy alone: no files, no cache and no clock.

Read `logistic`, `optimizers`, `prox`, `ridge`, `admm` and `certificate` first. The other modules
make those faster.
"""
