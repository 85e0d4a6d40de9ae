"""The figures of notebook 2."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter
from numpy import ndarray

from elsr.core.logistic import log_loss, sigmoid


def show_sigmoid_and_loss() -> None:
    """The probability that a score stands for, and what that score costs."""
    z = np.linspace(-6, 6, 200)
    _, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3))
    left.plot(z, sigmoid(z))
    left.set(xlabel="score z", ylabel="probability σ(z)", title="The sigmoid")
    right.plot(z, log_loss(z, np.ones_like(z)), label="in the class (t = 1)")
    right.plot(z, log_loss(z, np.zeros_like(z)), "--", label="not in it (t = 0)")
    right.set(xlabel="score z", ylabel="loss", title="One sample's loss", ylim=(-0.3, 7.5))
    right.legend(loc="upper center")
    plt.show()


def show_descent(steps: list[int], costs: ndarray, accuracies: list[float], optimum: float) -> None:
    """Descent's costs (a row a step, a column a class), and its training accuracy."""
    _, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3.2), sharex=True)
    # A diverging run can pass the largest number that a logarithmic axis can label.
    costs = np.minimum(costs, 1e30)
    left.loglog(steps, costs, color="0.8", linewidth=0.8)[0].set_label("each class")
    left.loglog(steps, costs.mean(axis=1), label="their mean")
    left.axhline(optimum, color="black", linestyle=":", label="mean at the optimum")
    left.set(xlabel="steps", ylabel="cost J")
    left.legend()
    right.semilogx(steps, accuracies)
    right.yaxis.set_major_formatter(PercentFormatter(1))
    right.set(xlabel="steps", ylabel="training accuracy")
    plt.show()


def show_accuracy_against_lam(accuracies: pd.DataFrame) -> None:
    """A curve for each column, against the λs of the index."""
    _, axes = plt.subplots(figsize=(6, 3.2))
    for name, style in zip(accuracies, ("o-", "s--"), strict=True):
        axes.semilogx(accuracies.index, accuracies[name], style, label=name)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="λ", ylabel="accuracy")
    axes.legend()
    plt.show()
