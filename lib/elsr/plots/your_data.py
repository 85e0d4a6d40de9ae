"""Learning curves, and leave-one-out beside a real test."""

import matplotlib.pyplot as plt
import pandas as pd
from numpy import ndarray


def show_learning_curves(accuracies: pd.DataFrame) -> None:
    """``accuracies`` has a row a method and a column a number of training samples a class."""
    _, axes = plt.subplots()
    for (method, curve), marker in zip(accuracies.iterrows(), "osD^vPX*", strict=False):
        axes.plot(curve.index, curve, marker=marker, markersize=5, label=method)
    axes.set(xlabel="training samples a class", ylabel="test accuracy (%)")
    axes.set_xticks(accuracies.columns)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    plt.show()


def show_error_curves(lams: ndarray, errors: pd.DataFrame) -> None:
    """``errors`` has a row a value of λ, and a column a way of measuring the squared error."""
    _, axes = plt.subplots(figsize=(7.5, 3.2))
    for (name, curve), style in zip(errors.items(), (":", "-", "--"), strict=True):
        axes.semilogx(lams, curve, style, label=name)
    axes.set(xlabel="λ", ylabel="squared error a sample")
    axes.set_ylim(0, min(errors.max(axis=None), 2 * errors.iloc[-1].max()) * 1.05)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    plt.show()
