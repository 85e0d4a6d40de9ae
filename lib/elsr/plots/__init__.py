"""Figures that take arrays or tidy tables, with a module for each subject."""

from elsr.plots import (
    admm,
    convergence,
    framework,
    images,
    intervals,
    kernels,
    lagrange,
    logistic,
    optimizers,
    paper,
    patches,
    proximal,
    svd,
    targets,
    your_data,
)
