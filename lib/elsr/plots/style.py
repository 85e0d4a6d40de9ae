"""One look for every figure."""

import matplotlib as mpl
from cycler import cycler

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
BLUE, RED, GREEN, PINK, ORANGE, _, BLACK, GREY = COLOURS


def use_style() -> None:
    """Call once, at the top of a notebook."""
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 11,
            "figure.constrained_layout.use": True,
            "figure.dpi": 100,
            "figure.figsize": (7.5, 3.8),
            "font.size": 10,
            "legend.frameon": False,
        }
    )
