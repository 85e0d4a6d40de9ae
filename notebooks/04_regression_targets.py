# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 4. Regression targets
#
# Logistic regression needed an optimiser. Least squares needs one linear solve, and it can classify
# too: ask for a score of 1 on a sample's own class and 0 on every other. The trouble is that it
# takes those numbers literally. This notebook shows the harm that does, and two ways of letting the
# targets move. The second is the one that LRSR-eLSR builds on.
#
# **The route**
#
# 1. *Least squares onto 0/1 targets* (LSR), and an easy problem that it gets wrong.
# 2. *ε-dragging* (DLSR): a target may move away from the other classes.
# 3. *Retargeting* (ReLSR): any target will do, if the true class leads by 1.
# 4. *The three on real data*, where the penalty matters too.
# 5. *The family*, in one table.

# %% tags=["parameters"]
data = "digits"  # a named data set, or the path of your own
features = None  # in your own file, the variable that holds the samples
labels = None  # in your own file, the variable or column that holds the labels
resize = None  # for your own images, a size such as 32 or "28x23"
max_gb = 4.0  # refuse data larger than this
seed = 0  # chooses the training samples
per_class = 40  # training samples a class
repeats = 3  # random splits to average over

# %%
import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, add_dummy_feature

import elsr
from elsr import DLSR, LSR, ReLSR
from elsr.core.prox import one_hot, retarget
from elsr.datasets import load_for_comparison
from elsr.datasets.small_split import Split, small_split
from elsr.datasets.splits import hold_out
from elsr.models.baselines.shared import drag
from elsr.models.factorisations import shared_factorisations
from elsr.plots.style import use_style
from elsr.plots.targets import show_penalty_curves, show_toy
from elsr.tutorial.display import as_text, finding, say, show_source, show_table

use_style()
np.set_printoptions(precision=3, suppress=True)

# %% [markdown]
# ## 1. Least squares onto 0/1 targets
#
# From here on, the formulas follow the paper and keep **a sample in each column**. With $n$
# samples, $d$ features and $c$ classes, the data $X$ are $d \times n$ and the weights $W$ are
# $c \times d$. Column $j$ of $WX$ then holds the $c$ *scores* of sample $j$. (The classifiers still
# take a sample a row, as everything in scikit-learn does.)
#
# The plainest *targets* for those scores are the one-hot matrix $Y$. Here it is for four samples,
# of classes 0, 2, 1 and 0:

# %%
one_hot(np.array([0, 2, 1, 0]))

# %% [markdown]
# *Least squares regression*, LSR, brings the scores as near to $Y$ as it can. A *ridge penalty*
# $\lambda$ keeps the weights small, and $\|\cdot\|^2$ is the sum of a matrix's squared entries:
#
# $$\text{minimise} \quad \|WX - Y\|^2 + \lambda\|W\|^2$$
#
# The gradient is $2(WX - Y)X^\top + 2\lambda W$. Set it to zero, and the training is done:
#
# $$W = YX^\top(XX^\top + \lambda I)^{-1}$$
#
# Let us try it on a toy that you could classify with a ruler: three clumps in a row.

# %%
y = np.repeat([0, 1, 2], 30)
centres = np.array([[-3, 0], [0, 0], [3, 0]])
points = centres[y] + np.random.RandomState(0).normal(scale=0.5, size=(90, 2))

# %% [markdown]
# On the toy we use no penalty and no scaling, and the largest score gives the label. An extra
# feature that is always 1 gives LSR a bias.

# %%
plain = {"unit_norm": False, "rule": "argmax"}
lsr = make_pipeline(FunctionTransformer(add_dummy_feature), LSR(0, **plain)).fit(points, y)
show_toy(lsr, points, y, one_hot(y), "LSR")

# %%
lsr_mistakes = np.sum(lsr.predict(points) != y)
say(f"LSR mislabels **{lsr_mistakes} of the {len(y)}** points that it was trained on.")

# %% [markdown]
# On the left, the middle class has been squeezed into a wedge. The right panel shows why. Each
# point has three scores, one in each colour, and a thin line ties each score to its target. Least
# squares shortens those lines, and cares for nothing else.
#
# The orange score should be 0, then 1, then 0 again. A straight line can only settle for about 1/3
# throughout. That would be enough, if blue and green were low in the middle. But blue cannot fall
# steeply, because it would then go far below 0 on the right, and **a score that is too right costs
# as much as one that is wrong**. So all three scores meet at about 1/3, and noise picks the winner.
#
# Three score vectors for a sample of class 0 make the point in numbers:

# %%
S = np.array([[3.0, -2.0, -1.0], [0.5, 0.6, 0.2], [2.0, 0.8, 0.6]]).T
true = np.array([0, 0, 0])
cases = ["right by a mile", "wrong", "right, with every score high"]


def show_losses(**targets: np.ndarray) -> None:
    table = pd.DataFrame({"scores": map(str, S.T)}, index=cases)
    for method, T in targets.items():
        table[f"{method} target"] = list(map(str, T.T + 0))
        table[f"{method} loss"] = np.sum((S - T) ** 2, axis=0).round(3)
    show_table(table)


show_losses(LSR=np.eye(3)[:, true])

# %% [markdown]
# The only wrong answer has the smallest loss.
#
# ## 2. ε-dragging
#
# *Discriminative* least squares regression, DLSR (Xiang, Nie, Meng, Pan and Zhang 2012), lets each
# target be dragged in the harmless direction: a 1 may become $1 + \epsilon$, and a 0 may become
# $-\epsilon$. Collect all the $\epsilon$ in a matrix $M \geq 0$, and their directions in
# $2Y - 1$. With a bias $b$, and $\circ$ for the product entry by entry:
#
# $$\text{minimise} \quad \|WX + b\mathbf{1}^\top - T\|^2 + \lambda\|W\|^2
# \quad \text{where} \quad T = Y + (2Y - 1) \circ M$$
#
# Now there are two unknowns, the weights and the targets. Each is easy when the other is held
# still, so they take turns, starting from $T = Y$:
#
# 1. **Fit the targets.** This is ridge regression, with $T$ in place of $Y$.
# 2. **Move the targets** as near to the scores $S = WX + b\mathbf{1}^\top$ as the rule allows.
#
# Neither step can raise the objective. In the second, each entry is on its own: a score on the
# harmless side becomes its own target, and any other keeps its 0 or 1.

# %%
show_source(drag)

# %%
show_losses(DLSR=drag(S, true))

# %% [markdown]
# Being right by a mile is now free. Back to the toy:

# %%
dlsr = DLSR(0, **plain).fit(points, y)
show_toy(dlsr, points, y, drag(dlsr.transform(points).T, y), "DLSR")

# %%
dlsr_mistakes = np.sum(dlsr.predict(points) != y)
say(f"After {dlsr.n_iter_} rounds, DLSR mislabels **{dlsr_mistakes}** of the points.")

# %% [markdown]
# Blue and green are free to be steep, so they drop out of the way in the middle. But look at the
# orange lines, which are as long as ever. Each score must still pass the fixed marks 0 and 1 by
# itself, and the orange one never can. For the same reason, the table's last row is still charged,
# although its true class wins easily.
#
# ## 3. Retargeting
#
# A label depends only on the *differences* between a sample's scores. *Retargeted* least squares
# regression, ReLSR (Zhang, Wang, Xiang and Liu 2015), drops 0 and 1 altogether. It keeps DLSR's
# objective and its two steps, and allows any target $t$ whose true class $k$ leads by a *margin*
# of 1:
#
# $$t_k - t_i \geq 1 \quad \text{for every} \quad i \neq k$$
#
# Which such $t$ is nearest to the scores $s$? Call $v_i = s_i + 1 - s_k$ the *shortfall* against
# rival $i$. Suppose that we lift the true class by $\Delta$. Each rival with $v_i > \Delta$ must
# then come down by the rest, and the others can stay. The squared distance is
#
# $$\Delta^2 + \sum_{i \neq k} \max(v_i - \Delta, 0)^2$$
#
# Sort the shortfalls, largest first. If $m$ rivals come down, the derivative is zero at
#
# $$\Delta = \frac{v_1 + \dots + v_m}{m + 1}$$
#
# Taking in one more rival raises this value exactly when that rival's shortfall exceeds it, which
# is when the rival must come down. So the right $m$ is the one that gives the largest $\Delta$.
# With no shortfall, $\Delta = 0$.

# %%
show_source(retarget)

# %%
show_losses(ReLSR=retarget(S, true))

# %% [markdown]
# Check the second row by hand. The shortfalls are 1.1 and 0.7. One rival gives
# $\Delta = 1.1/2 = 0.55$ and two give $\Delta = 1.8/3 = 0.6$, so the true class rises from 0.5 to
# 1.1, and both rivals come down to 0.1. At last, only the wrong answer is charged.

# %%
relsr = ReLSR(0, **plain).fit(points, y)
show_toy(relsr, points, y, retarget(relsr.transform(points).T, y), "ReLSR")

# %% [markdown]
# Most of the thin lines have gone. Only points near a boundary still pull on the weights, much as
# in a support vector machine.

# %%
relsr_mistakes = np.sum(relsr.predict(points) != y)
finding(
    f"Fixed 0/1 targets can fail on an easy problem. Of {len(y)} points in three clumps in a row, "
    f"least squares (LSR) mislabels {lsr_mistakes}. Letting the targets move cuts that to "
    f"{dlsr_mistakes} with ε-dragging (DLSR), and to {relsr_mistakes} with retargeting "
    "(ReLSR).",
    toy_mistakes_lsr=lsr_mistakes,
    toy_mistakes_dlsr=dlsr_mistakes,
    toy_mistakes_relsr=relsr_mistakes,
)

# %% [markdown]
# ## 4. The three on real data
#
# The toy was built to defeat LSR. Do moving targets matter on data that were not?

# %%
dataset = load_for_comparison(data, features=features, labels=labels, resize=resize, max_gb=max_gb)
# Choosing λ takes two samples a class: one to fit and one to check.
parts = [small_split(dataset, max(per_class, 2), [seed, repeat]) for repeat in range(repeats)]
say(f"The data set is **{as_text(dataset.name)}**. {parts[0].description}")

# %% [markdown]
# The classifiers now run with their defaults, which are the customs of this field. Each sample is
# scaled to length 1. A test sample takes the label of the training sample whose scores point most
# nearly the same way; with only two classes, the largest score decides. DLSR and ReLSR have a bias
# and run at most 30 rounds, while LSR has no bias. Each takes $\lambda$ as its first argument.
#
# For each method and penalty we take two measurements. *Validation* accuracy comes from a quarter
# of the training samples, held out from a fit to the rest. *Test* accuracy comes from a fit to
# them all. Only the first may choose $\lambda$.

# %%
methods = {"LSR": LSR, "DLSR": DLSR, "ReLSR": ReLSR}
penalties = [0.0001, 0.001, 0.01, 0.1, 1, 10, 100]


def accuracies(model: LSR | DLSR | ReLSR, part: Split) -> tuple[float, float]:
    X, y = part.X_train, part.y_train
    kept, held = hold_out(y, 0.25, seed)
    validation = model.fit(X[kept], y[kept]).score(X[held], y[held])
    return 100 * validation, 100 * model.fit(X, y).score(part.X_test, part.y_test)


# %%
rows = []
for repeat, part in enumerate(parts):
    with shared_factorisations():  # one eigendecomposition serves every method and penalty
        for name, method in methods.items():
            rows += [(name, repeat, lam, *accuracies(method(lam), part)) for lam in penalties]
results = pd.DataFrame(rows, columns=["method", "repeat", "lam", "validation", "test"])

# %%
curves = results.pivot_table("test", index="lam", columns="method")[list(methods)]
show_penalty_curves(curves)

# %%
gain = curves["ReLSR"] - curves["LSR"]
say(
    "Compare the gaps between the curves with the rise and fall of each. ReLSR's lead over LSR "
    f"runs from {gain.min():+.1f} points (at λ = {gain.idxmin():g}) to {gain.max():+.1f} "
    f"(at λ = {gain.idxmax():g}). The penalty alone moves LSR by "
    f"{np.ptp(curves['LSR']):.1f} points."
)

# %% [markdown]
# A comparison at one shared penalty can therefore mislead. The fair one lets each method choose its
# own on each split, by validation accuracy.

# %%
chosen = results.loc[results.groupby(["method", "repeat"])["validation"].idxmax()]
summary = chosen.groupby("method")["test"].agg(["mean", "min", "max"]).loc[list(methods)]
summary["peak"] = curves.max()
headings = ["mean test accuracy (%)", "worst split", "best split", "peak of the curve"]
show_table(summary.round(1).set_axis(headings, axis=1).rename_axis(None))

# %% [markdown]
# The last column is what a choice made with the test labels would report. No real user has
# those, but it is free of the luck of a small validation set, so read the two side by side.

# %%
tuned, untuned, peak = summary["mean"], curves.iloc[0], summary["peak"]
finding(
    f"On {as_text(dataset.name)}, with almost no ridge penalty, fixed targets (LSR) reach "
    f"{untuned['LSR']:.1f}% test accuracy, dragged ones (DLSR) {untuned['DLSR']:.1f}% and learnt "
    f"ones (ReLSR) {untuned['ReLSR']:.1f}%. With each method's penalty chosen on held-out training "
    f"samples, they reach {tuned['LSR']:.1f}%, {tuned['DLSR']:.1f}% and {tuned['ReLSR']:.1f}%; "
    f"at the penalty that suits the test samples best, {peak['LSR']:.1f}%, {peak['DLSR']:.1f}% "
    f"and {peak['ReLSR']:.1f}%.",
    lsr_test_accuracy=tuned["LSR"] / 100,
    dlsr_test_accuracy=tuned["DLSR"] / 100,
    relsr_test_accuracy=tuned["ReLSR"] / 100,
)

# %% [markdown]
# Why might moving targets help when the penalty is weak? To hit exactly 0 or 1 on every sample,
# LSR may need large weights that cancel each other, and those amplify noise in a new sample. Looser
# targets can be met with smaller weights. Here is the size of $W$ at the weakest penalty:

# %%
first = parts[0]
weights = [
    method(penalties[0]).fit(first.X_train, first.y_train).coef_ for method in methods.values()
]
sizes = [f"{np.linalg.norm(W):.1f} for {name}" for name, W in zip(methods, weights, strict=True)]
say(f"‖W‖ is {', '.join(sizes)}.")

# %% [markdown]
# ## 5. The family
#
# Many published methods make the same three choices: a **target**, a **loss** that measures the
# miss, and a **penalty**. Here are those in this package. Three more norms appear, each a way to
# ask for something simple:
#
# - $\|A\|_1$ adds up the entries' absolute values, and favours few non-zero entries.
# - $\|A\|_{2,1}$ adds up the rows' lengths, and favours few non-zero rows.
# - $\|A\|_*$ adds up the singular values, and favours low rank.
#
# A subscript $i$ picks the columns of class $i$. "Ridge" is the squared size of the weights. The
# table leaves out each term's coefficient; `help(elsr.LRDLSR)`, for one, has the whole objective.

# %%
family = {
    "LSR": ("Y, fixed", "‖WX − Y‖²", "ridge"),
    "DLSR": ("T, dragged", "‖WX + b − T‖²", "ridge"),
    "ReLSR": ("T, margin 1", "‖WX + b − T‖²", "ridge"),
    "ICSDLSR": ("Y plus noise E", "‖WX − Y − E‖²", "ridge; few rows in E and in each WXᵢ"),
    "LRDLSR": ("T, near a dragged Y", "‖WX − T‖²", "ridge; T small; each Tᵢ of low rank"),
    "FDLSR": ("T, near a dragged Y", "‖WX − T‖²", "ridge; T small, its classes tight and apart"),
    "SNTSL": ("a code Ω ≥ 0, then Y", "‖WX − Ω‖², ‖QΩ − Y‖²", "ridge; few entries in Ω"),
    "SALPL": ("Y, fixed", "‖WX − Y‖²", "ridge; X = XZ + PWX + E, Z of low rank, few entries in E"),
    "CDPL": (
        "Y, fixed",
        "‖QPᵀX − Y‖²",
        "ridge; PᵀX = PᵀXZ + E, Z sparse and of low rank, few columns in E",
    ),
    "LISStLSR": (
        "T, margin 1",
        "‖WX − T‖²",
        "ridge; X = XZ + N, Z of low rank, few rows in N and each WXZᵢ",
    ),
    "LRSReLSR": (
        "T, margin 1, plus noise E",
        "‖WX − T − E‖²",
        "ridge; few rows in E; W of low rank",
    ),
}
table = pd.DataFrame(family, index=["Target", "Loss", "Penalty"]).T
table["Evidence"] = [getattr(elsr, name).evidence for name in family]
show_table(table.rename(index={"CDPL": "CDPL-style"}))

# %% [markdown]
# The last column says how sure we are that our code is the published method.
#
# - *Standard*: a well-known formula.
# - *Checked*: the steps are those of the authors' code, and tests compare our results with theirs.
# - *Rebuilt*: worked out from descriptions alone. A win or a loss against one of these says little
#   about the published method. CDPL is the least certain.
#
# ## Recap
#
# - Least squares onto 0/1 targets trains in one solve, but charges for scores that are too right.
# - ε-dragging lets each target move outwards. Retargeting asks only that the true class lead by 1.
# - Both alternate two exact steps: fit the targets, then move them to the nearest allowed place.
# - Compare methods only after each has chosen its own penalty, without the test data.
#
# The table's last row is ReLSR's target with two additions, a noise term and a low-rank penalty.
# That is too much for two alternating steps, and [notebook 5](05_admm_steps.ipynb) builds the
# solver that it needs.
#
# ## Exercises
#
# **1.** Write ε-dragging as its authors do: find the best $M \geq 0$ for the scores `S`, then build
# $T = Y + (2Y - 1) \circ M$. Check it against `drag(S, true)`.
#
# <details><summary>Solution</summary>
#
# Each entry of $M$ is how far the score lies on the harmless side of its target, or 0.
#
# ```python
# Y = np.eye(3)[:, true]
# directions = 2 * Y - 1
# M = np.maximum(directions * (S - Y), 0)
# assert np.allclose(Y + directions * M, drag(S, true))
# ```
#
# </details>
#
# **2.** Retarget one score vector without sorting. The best $\Delta$ is where
# $\Delta = \sum_i \max(v_i - \Delta, 0)$, so a root finder can locate it. Check against `retarget`.
#
# <details><summary>Solution</summary>
#
# ```python
# from scipy.optimize import brentq
#
# s, k = np.array([0.3, 0.9, -1.2, 0.5, 0.1]), 3
# v = np.delete(s, k) + 1 - s[k]
# lift = brentq(lambda delta: delta - np.maximum(v - delta, 0).sum(), 0, 1 + np.abs(v).max())
# t = np.minimum(s, s[k] + lift - 1)
# t[k] = s[k] + lift
# assert np.allclose(t, retarget(s[:, None], np.array([k])).ravel())
# ```
#
# </details>
#
# **3.** Write the whole of ReLSR for the toy, with $\lambda = 0$ and 30 rounds. Check that the loss
# never rises, and that you reach the weights of `relsr`.
#
# <details><summary>Solution</summary>
#
# A row of ones in $X$ makes the bias the last column of $W$.
#
# ```python
# X, T, losses = np.vstack([points.T, np.ones(len(y))]), one_hot(y), []
# for _ in range(30):
#     W = np.linalg.solve(X @ X.T, X @ T.T).T
#     T = retarget(W @ X, y)
#     losses.append(np.sum((W @ X - T) ** 2))
# assert np.all(np.diff(losses) <= 0)
# assert np.allclose(W, np.column_stack([relsr.coef_, relsr.intercept_]))
# ```
#
# </details>
