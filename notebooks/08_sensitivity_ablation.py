# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 8. Sensitivity and ablation
#
# LRSR-eLSR has three penalties:
#
# $$\frac{1}{2}\|WX - H - E\|^2 + \frac{\lambda_1}{2}\|W\|^2 + \lambda_2\|E\|_{2,1}
#   + \lambda_3\|W\|_* \qquad (1)$$
#
# $\lambda_1$ keeps the weights small, $\lambda_2$ is the price of the noise term $E$, and
# $\lambda_3$ asks for weights of low rank. The paper says how accuracy responds to each, that the
# model needs its terms, and that $E$ makes it robust. Here we check all three kinds of statement.
#
# **The route**
#
# - **Live.** Vary each penalty on a small problem, now, and see when $E$ or $W$ vanishes.
# - **Committed.** The paper's figures 2 to 4, rebuilt from stored rows of the full study, then a
#   test on spoilt data, and the verdicts. No parameter changes this part.

# %% tags=["parameters"]
data = "digits"  # a named data set, or the path of your own
features = None  # in your own file, the variable that holds the samples
labels = None  # in your own file, the variable or column that holds the labels
resize = None  # for your own images, a size such as 32 or "28x23"
max_gb = 4.0  # refuse data larger than this
seed = 0  # chooses the splits
per_class = 20  # training samples a class
repeats = 3  # splits at each size

# %%
from elsr import run_study
from elsr.datasets import load_for_comparison
from elsr.paths import COMMITTED_STUDY
from elsr.plots import sensitivity as plots
from elsr.plots.style import use_style
from elsr.study import comparison, sensitivity, verdicts
from elsr.study.claims import HOLDS, LIMITS
from elsr.study.store import read_results
from elsr.tutorial.display import as_text, finding, say, show_claims, show_table
from elsr.tutorial.live import cut_down

use_style()

# %% [markdown]
# ## Live: one penalty at a time
#
# As the paper does, we hold two penalties at 1 and move the third from $10^{-5}$ to $10^2$.

# %%
loaded = load_for_comparison(data, features=features, labels=labels, resize=resize, max_gb=max_gb)
dataset, size = cut_down(loaded, per_class, seed)
options = {"per_class": size, "repeats": repeats, "seed": seed, "jobs": 1, "progress": False}
live = run_study(dataset, ["LRSReLSR"], experiments=["curves", "ablation"], **options)
say(f"{len(live)} fits on {as_text(dataset.name)}, with {size} training samples a class.")
plots.show_curves(live, dataset.name, scales=[True])

# %% [markdown]
# Look at the hollow markers. Step 2 of ADMM shortens each row of the residual $WX - H$ by
# $\lambda_2$, and what is left over is $E$. Once $\lambda_2$ is longer than every row, nothing is
# left: $E$ is exactly zero, and raising $\lambda_2$ further changes nothing. A flat curve can mean
# that a penalty is easy to set, or that its term has left the model.
#
# ## Live: one term at a time
#
# An **ablation** takes a term out and keeps everything else. We start from each split's validated
# setting (notebook 7), then set $\lambda_1 = 0$, or $\lambda_3 = 0$, or $\lambda_2 = \infty$. The
# last is how to remove $E$: $\lambda_2 = 0$ would make noise free, so that $E$ explained
# everything and $W$ nothing. A negative number below means that the model is worse without the
# term; the brackets hold a 95% interval.

# %%
show_table(sensitivity.ablation_table(live), index=False)

# %% [markdown]
# ## Committed: the full study
#
# Nothing from here on is fitted now. Each figure is a mean over ten splits. The curves, the grids
# and the corruption test use Yale B with 10 images a class, a size that is our choice.

# %%
full = read_results(COMMITTED_STUDY)

# %% [markdown]
# ### One penalty at a time (the paper's figure 2)
#
# A penalty's meaning depends on the scale of the data, which the paper does not give. So we try
# two: images scaled to length 1, and pixels in $[0, 1]$. We also solve each problem twice, with 30
# rounds of the paper's ADMM and to its certified optimum. The verdicts go by the first.

# %%
plots.show_curves(full, "yaleb")

# %%
curve = sensitivity.curve_rows(full, "yaleb", "LRSReLSR", True, "lambda3")
optimum = sensitivity.curve_rows(full, "yaleb", "LRSReLSR-certified", True, "lambda3")
early, exact = (100 * rows.groupby("lambda3").test_accuracy.mean() for rows in (curve, optimum))
say(
    f"Compare the two lines at the top right. After 30 rounds, accuracy stays between "
    f"{early.min():.0f}% and {early.max():.0f}% whatever λ₃ is. At the optimum it falls from "
    f"{exact.max():.0f}% to {exact.min():.0f}%."
)

# %% [markdown]
# The reason is in the solver. $W$ feels $\lambda_3$ only through its tie to $AB$, and the most that
# $\lambda_3$ can do is to make $AB$ zero. Each round then adds $\mu W$ to the multiplier, which acts
# like adding $\mu$ to $\lambda_1$. Our schedule's first 30 values of $\mu$ sum to 0.16, so no
# $\lambda_3$, however large, does more than turn $\lambda_1 = 1$ into about 1.16. That schedule is
# the customary one, and our choice: the paper gives none.
#
# ### Two at a time (the paper's figure 3)
#
# The third penalty stands where its own curve has the best validation accuracy. A ring marks a
# cell where $E$ was exactly zero on all ten splits, and a cross one where $W$ was.

# %%
plots.show_pairs(full, "yaleb", "LRSReLSR")
plots.show_pairs(full, "yaleb", "LRSReLSR-certified")

# %% [markdown]
# The paper recommends $\lambda_1$ from 0.1 to 10 with $\lambda_2$ from 1 to 100: a block of three
# by three cells at the right of the first grid, just under its top row. Here is that grid again
# for pixels in $[0, 1]$. Longer samples need larger penalties, so the good region moves up.

# %%
plots.show_unscaled_pair(full, "yaleb")

# %% [markdown]
# ### Ablation (the paper's figure 4)
#
# All four data sets, each at its largest size. A term that the model needs has a bar above the
# dashed line.

# %%
plots.show_ablation(full)
show_table(sensitivity.ablation_table(full), index=False)
say(comparison.LFW_NOTE)

# %% [markdown]
# The two penalties on $W$ can stand in for each other, since both shrink its singular values. An
# ablation that keeps the other one as it was may therefore lose a little or a lot, depending on
# how much of the work that other one was already doing.
#
# ### Does E make it robust?
#
# The paper says so, but reports no test of it. We spoil Yale B in three ways: pixels turned black
# or white, a block of noise over each image, and wrong training labels. Spoilt images appear in
# training and test alike. The model with $E$ and the model without each get twelve settings and
# choose among them on validation data, as does ridge regression. If $E$ helps, the solid line
# stays above the dashed one as both fall.

# %%
plots.show_corruption(full, "yaleb")
show_table(sensitivity.corruption_table(full, "yaleb"), index=False)

# %% [markdown]
# To see what $E$ can do, look at its shape. It is $c \times n$, and $\|E\|_{2,1}$ adds up the
# lengths of its *rows*. So it can excuse a whole class's scores, on all samples at once. A spoilt
# image or a wrong label is a *column*, which this penalty has no way to single out.
#
# ### The verdicts
#
# As in notebook 7, a claim holds if the means meet its rule, does not hold if a 95% interval rules
# it out, and is otherwise inconclusive.

# %%
claims = verdicts.judge(full, verdicts.ABOUT_PARTS)
show_claims(claims)
say(LIMITS)

# %% [markdown]
# And with the model solved exactly, or its step 5 read the other way:

# %%
readings = verdicts.verdicts_by_reading(full, verdicts.ABOUT_PARTS)
show_table(readings, index=False)
say(verdicts.changes(readings))

# %%
held = [claim.name for claim in claims if claim.verdict == HOLDS]
gains, leads = (sensitivity.gains_by_kind(full, "yaleb", r) for r in ("LRSReLSR-no_E", "LSR"))
finding(
    f"Of the paper's {len(claims)} claims about LRSR-eLSR's penalties, {', '.join(held) or 'none'} "
    f"held in our study. On Yale B its noise term E is worth "
    f"{gains['pixels'].mean:+.1f} points with spoilt pixels, {gains['block'].mean:+.1f} with "
    f"covered images and {gains['labels'].mean:+.1f} with wrong labels, where the model's lead "
    f"over plain ridge regression is {leads['labels'].mean:+.1f}.",
    penalty_claims_held=len(held),
    largest_gain_from_e=max(gain.mean for gain in gains.values()),
)

# %% [markdown]
# ## Recap
#
# - A flat curve may mean that a term has dropped out. Check for exact zeros before calling a model
#   insensitive.
# - A good range for a penalty means nothing without the scale of the data.
# - A solver that stops early is part of the model: its curves can differ from the optimum's.
# - A claim of robustness needs spoilt data, and a rival that is tuned as well.
#
# ## Exercises
#
# **1.** Find a $\lambda_2$ that is sure to make $E$ vanish at the optimum. Start from $W = 0$,
# where the best targets cost $\frac{1}{2} n (c - 1) / c$; the optimum costs no more.
#
# <details><summary>Solution</summary>
#
# Without $E$, the optimum's whole residual is then shorter than $\sqrt{n}$, and so is each row.
#
# ```python
# from elsr import LRSReLSR
# from elsr.datasets.splits import split
#
# train, _ = split(dataset.y, size, seed, dataset.is_test)
# model = LRSReLSR(lambda2=len(train) ** 0.5, solver="certified")
# assert model.fit(dataset.X[train], dataset.y[train]).noise_norm_ == 0
# ```
#
# </details>
#
# **2.** Multiply every pixel by 10. How must the penalties in (1) change so that the optimum gives
# the same scores? Check with `unit_norm=False`.
#
# <details><summary>Solution</summary>
#
# $W$ must shrink tenfold, so $\lambda_1$ grows by 100 and $\lambda_3$ by 10. $E$ is on the scale of
# the scores, so $\lambda_2$ stays.
#
# ```python
# from elsr import LRSReLSR
# from elsr.core.neighbours import unit_rows
# from elsr.datasets.splits import split
#
# train, _ = split(dataset.y, size, seed, dataset.is_test)
# X, y = unit_rows(dataset.X[train]), dataset.y[train]
# plain = LRSReLSR(0.1, 1, 0.01, solver="certified", unit_norm=False).fit(X, y)
# scaled = LRSReLSR(10, 1, 0.1, solver="certified", unit_norm=False).fit(10 * X, y)
# assert abs(scaled.objective_ / plain.objective_ - 1) < 2e-4
# ```
#
# </details>
