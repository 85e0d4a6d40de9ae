# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 9. Your data
#
# Which classifier suits *your* samples, how well does it do, and how do you use it? This notebook
# answers for any data set. It runs on the bundled digits until you point it elsewhere, with
# `elsr report --data PATH` or the `data` parameter below.
#
# **The route**
#
# 1. *The data*, as they were read.
# 2. *A fair comparison* of seven quick methods, and their learning curves.
# 3. *How AutoLSR chooses* its settings without a test set, and what it chose here.
# 4. *The winner's mistakes*, in a final test.
# 5. *Labelling new samples*, in a few lines.

# %% tags=["parameters"]
data = "digits"  # a named data set, or the path of your own
features = None  # in your own file, the variable that holds the samples
labels = None  # in your own file, the variable or column that holds the labels
resize = None  # for your own images, a size such as 32 or "28x23"
max_gb = 4.0  # refuse data larger than this
seed = 0  # chooses the training samples
per_class = 20  # training samples a class, at the largest size compared
repeats = 3  # random splits to average over

# %%
import numpy as np
import pandas as pd

from elsr import AutoLSR, run_study
from elsr.core.neighbours import unit_rows
from elsr.datasets import load_for_comparison
from elsr.datasets.splits import subsample
from elsr.models.auto.transforms import RECIPES
from elsr.plots.images import show_confusion, show_images
from elsr.plots.style import use_style
from elsr.plots.your_data import show_error_curves, show_learning_curves
from elsr.study.tables import Difference, validated
from elsr.tutorial import quick
from elsr.tutorial.display import as_text, finding, say, show_table

use_style()

# %% [markdown]
# ## 1. The data
#
# Check this summary first: no classifier can mend a file that was read wrongly.

# %%
dataset = load_for_comparison(data, features=features, labels=labels, resize=resize, max_gb=max_gb)
X, y, shape = dataset.X, dataset.y, dataset.image_shape
classes, counts = np.unique(y, return_counts=True)
kind = f"images of {shape[0]}×{shape[1]} pixels" if shape else f"samples of {X.shape[1]:,} features"
each = f"{counts.min():,}" + (f" to {counts.max():,}" if np.ptp(counts) else "")
say(
    f"**{as_text(dataset.name)}** holds {len(X):,} {kind}, in {len(classes):,} classes of {each}. "
    f"Values run from {X.min():.3g} to {X.max():.3g}."
    + "".join(f" {as_text(note)}" for note in dataset.notes)
)

# %%
if shape:
    examples = [np.flatnonzero(y == label)[: max(1, 30 // len(classes))] for label in classes[:30]]
    shown = [rows[i] for i in range(len(examples[0])) for rows in examples if i < len(rows)]
    show_images(X[shown], shape, y[shown])
    say("The images should be upright, and each should match the label above it.")
else:
    show_table(pd.DataFrame({"Class": classes, "Samples": counts}).head(30), index=False)

# %% [markdown]
# ## 2. A fair comparison
#
# Every method gets the same random splits. Within a split, a quarter of the *training* samples
# choose the method's setting; it is then fitted to all the training samples and scored on the rest.
# The grids are those of [notebook 7](07_benchmark.ipynb).
#
# | Method | What it is | Settings tried |
# |---|---|---|
# | `KNeighborsClassifier` | The label of the nearest training sample | 1 |
# | `OneVsAllLogistic` | Logistic regression ([notebook 2](02_logistic_regression.ipynb)) | 4 |
# | `LSR` | Ridge regression onto 0/1 targets ([notebook 4](04_regression_targets.ipynb)) | 12 |
# | `LRSReLSR` | The paper's method ([notebook 5](05_admm_steps.ipynb)) | 12 |
# | `SVC` | scikit-learn's support vector machine, with a Gaussian kernel | 12 |
# | `TransformedSVC` | The same, with a choice among AutoLSR's transforms | 12 |
# | `AutoLSR` | Kernel ridge regression that tunes itself (section 3) | its own search |
#
# The first five see images at unit length, and other data with each feature standardised first.

# %%
plan, methods = quick.quick_plan(dataset, per_class, seed), quick.quick_methods(dataset)
say(plan.description)
results = run_study(
    plan.sample, methods, per_class=plan.sizes, repeats=repeats, seed=seed, jobs=1, progress=False
)
if failed := sorted(set(results.method[results.status != "ok"])):
    say(f"Some fits of {', '.join(failed)} failed and are left out; `results.message` says why.")

# %%
chosen = validated(results)
accuracies = quick.accuracy_table(chosen, methods)
table = accuracies.map("{:.1f}".format).rename(columns="{} a class".format)
show_table(table.rename_axis(index=None, columns="Test accuracy (%)"))
show_learning_curves(accuracies)

# %% [markdown]
# A curve that still climbs at its right end says that more labelled samples would pay. Small gaps
# between curves can be luck, so we compare methods split by split, with a 95% interval. That
# interval covers the luck of the split, and not that of the samples you happened to collect.

# %%
size, (winner, second) = plan.sizes[-1], accuracies.index[:2]
by_split = chosen[chosen.per_class == size].pivot_table("test_accuracy", "repeat", "method")
lead = Difference.of(by_split[winner] - by_split[second])
verdict = "beyond" if lead.low > 0 else "within"
finding(
    f"On {as_text(dataset.name)}, with {size} training samples a class, the most accurate of "
    f"{len(methods)} quick classifiers is {winner}, at {accuracies[size][winner]:.1f}%. Next is "
    f"{second}, at {accuracies[size][second]:.1f}%, a gap {verdict} the luck of the splits.",
    winner=winner,
    winner_accuracy=accuracies[size][winner] / 100,
    auto_accuracy=accuracies[size]["AutoLSR"] / 100,
)
say(f"Split by split, {winner} minus {second} averages {lead} points.")

# %% [markdown]
# ## 3. How AutoLSR chooses
#
# With few samples, a validation set is both costly and noisy. *Leave-one-out* wastes nothing: fit
# to all samples but one, test on that one, and repeat for each. For ridge regression those $n$ fits
# come for the price of one. Let $K$ be the $n \times n$ matrix of the samples' inner products, $Y$
# their 0/1 targets (a sample a row here), and $G = (K + \lambda I)^{-1}$. A fit that never saw
# sample $j$ misses its target by
#
# $$r_j = \frac{(GY)_j}{G_{jj}} \qquad (1)$$
#
# If $K$ has eigenvectors $V$ and eigenvalues $s$, then $G$ has the same eigenvectors, and
# eigenvalues $1 / (s + \lambda)$. So one eigendecomposition serves every $\lambda$. Here it is on
# a few of the samples.

# %%
few = plan.train[subsample(y[plan.train], 200, seed)]
Z, Y = unit_rows(X[few]), (y[few, None] == np.unique(y[few])) * 1.0
K = Z @ Z.T
s, V = np.linalg.eigh(K)


def left_out_residuals(lam: float) -> np.ndarray:
    G = (V / (s + lam)) @ V.T
    return G @ Y / np.diag(G)[:, None]


# %%
K_test, Y_test = unit_rows(X[plan.test]) @ Z.T, y[plan.test, None] == np.unique(y[few])


def squared_errors(lam: float) -> list[float]:
    alpha = (V / (s + lam)) @ (V.T @ Y)
    residuals = Y - K @ alpha, left_out_residuals(lam), Y_test - K_test @ alpha
    return [np.mean(np.sum(r**2, axis=1)) for r in residuals]


lams = np.logspace(-4, 2, 25)
ways = ["on the training samples", "by leave-one-out", "on the test samples"]
show_error_curves(lams, pd.DataFrame(map(squared_errors, lams), columns=ways))

# %% [markdown]
# The training error always asks for the smallest $\lambda$. Leave-one-out uses the same samples,
# yet it estimates the test curve, and the more samples there are, the closer the two run. (This
# figure only illustrates. Nothing below is chosen from it.)
#
# Equation 1 holds for any kernel in place of $K$, and `AutoLSR` builds on that:
#
# 1. **Candidates.** It pairs each of the transforms listed below with a linear kernel and two
#    Gaussian ones, $\exp(-\gamma \|x - x'\|^2 / m)$, where $m$ is the median squared distance. If
#    the narrowest wins, it tries narrower ones.
# 2. **Scores.** Leave-one-out picks each candidate's $\lambda$, and whether a sample goes to the
#    class mean that is nearest by *distance* or by *angle*, both measured against the spread within
#    classes. It judges by the squared error of the predicted probabilities, which is less jumpy
#    than a count of mistakes. To save time, all candidates first meet a part of the samples.
# 3. **Rounds.** The best candidate gets LRSR-eLSR rounds, which stay only if cross-validation shows
#    a gain. Where samples far outnumber features, a linear LRSR-eLSR competes as well.
# 4. **A vote.** The best few average their probabilities, since the very best is partly lucky.

# %%
say("The transforms: " + "; ".join(RECIPES) + ".")
auto = AutoLSR().fit(X[plan.train], y[plan.train])
choices = pd.DataFrame(auto.chosen_)
show_table(choices.round({"weight": 2, "held_out_accuracy": 2}), index=False)

# %% [markdown]
# Each row is a model in the vote. Its `held_out_accuracy` comes from the training samples alone,
# and tends to be a little high, since the model was picked for doing well there.
#
# Where does the accuracy come from? The comparison holds a ladder from plain ridge to `AutoLSR`,
# and the `rounds` column shows what part the paper's method has in it.

# %%
score, share = accuracies[size], choices.weight[choices["rounds"] > 0].sum()
say(
    f"At {size} a class, plain ridge scores {score['LSR']:.1f}% and the paper's method "
    f"{score['LRSReLSR']:.1f}%. A support vector machine with a Gaussian kernel scores "
    f"{score['SVC']:.1f}%, or {score['TransformedSVC']:.1f}% with the transforms, and AutoLSR "
    f"{score['AutoLSR']:.1f}%. In the fit above, to {len(plan.train):,} samples, "
    + (
        f"models with LRSR-eLSR rounds hold {share:.0%} of the vote."
        if share
        else "no LRSR-eLSR round was kept: **whatever AutoLSR gains there comes from the "
        "transforms, the kernels and the way it chooses, and not from the paper's method.**"
    )
)

# %% [markdown]
# ## 4. The winner's mistakes
#
# The best of seven scores is a little too high, because luck helped to make it the best. So the
# winner takes a final test, on the samples that section 2 reserved for it. It keeps the setting
# that validation chose most often.

# %%
model = quick.at_usual_setting(winner, chosen, methods)
model = auto if winner == "AutoLSR" else model.fit(X[plan.train], y[plan.train])
truth, predicted = y[plan.test], model.predict(X[plan.test])
accuracy, commonest = np.mean(predicted == truth), pd.Series(truth).value_counts().max()
finding(
    f"Trained on {len(plan.train):,} samples of {as_text(dataset.name)}, {winner} labels "
    f"{accuracy:.1%} of {len(truth):,} others correctly; always naming the commonest class would "
    f"score {commonest / len(truth):.1%}."
    + (
        ""
        if plan.is_unseen
        else " That may be too high: "
        "the classes are so small that those samples also helped to choose the method."
    ),
    final_accuracy=accuracy,
)
show_confusion(truth, predicted)

# %% [markdown]
# Right answers lie on the diagonal, and a dark cell off it marks two classes that get confused.
#
# The worst mistakes are those where the given label looks least likely. Not every method gives
# probabilities, so `AutoLSR`'s do the ranking. Look these up: a wrong label often shows here first.

# %%
belief = auto.predict_proba(X[plan.test])[np.arange(len(truth)), auto.classes_.searchsorted(truth)]
worst = [i for i in np.argsort(belief, kind="stable") if predicted[i] != truth[i]][:10]
if worst:
    show_images(X[plan.test[worst]], shape, [f"{truth[i]} → {predicted[i]}" for i in worst])
    rows = {"Row of X": plan.test[worst], "Label": truth[worst], "Predicted": predicted[worst]}
    show_table(pd.DataFrame(rows), index=False)
else:
    say("The winner made no mistake in this test.")

# %% [markdown]
# ## 5. Labelling new samples
#
# `model` is the winner, trained, and like any scikit-learn classifier it labels a sample a row.
# Three test samples stand in for new ones:

# %%
new = X[plan.test[:: max(1, len(plan.test) // 3)][:3]]
print(model)
print(model.predict(new).tolist())

# %% [markdown]
# For real use, train it on every sample that you have, and read new images as the old ones were
# read: upright, grey, at the same size, and from 0 to 1.
#
# ```python
# from PIL import Image, ImageOps
#
# model.fit(dataset.X, dataset.y)
#
# height, width = dataset.image_shape
# image = ImageOps.exif_transpose(Image.open("new.png")).convert("L").resize((width, height))
# model.predict(np.reshape(image, (1, -1)) / 255)
# ```
#
# For a table, pass its columns in the order they had in training. `joblib.dump(model, "model.pkl")`
# keeps the model for later. Outside this notebook, `AutoLSR` needs only this:
#
# ```python
# from elsr import AutoLSR, load_dataset
#
# dataset = load_dataset("my_images", resize=32)
# model = AutoLSR().fit(dataset.X, dataset.y)
# ```
#
# Past 3,000 samples it compares each sample with 3,000 landmarks only (Nyström's method), a block
# at a time, so that all 60,000 MNIST images fit in a laptop's memory.
#
# ## Recap
#
# - A comparison is fair when methods share their splits, and no test sample chooses a setting.
# - Choosing a winner is one more choice, so the winner needs a test of its own.
# - Ridge regression gets leave-one-out almost free, which lets it try many transforms and kernels
#   on very few samples.
# - Those choices can matter more than the regression's targets and penalties.
#
# ## Exercises
#
# **1.** Do leave-one-out the slow way for sample 0: fit ridge regression with $\lambda = 0.1$ to
# the rest of `K` and `Y`, and check its residual against `left_out_residuals`.
#
# <details><summary>Solution</summary>
#
# ```python
# alpha = np.linalg.solve(K[1:, 1:] + 0.1 * np.eye(len(K) - 1), Y[1:])
# assert np.allclose(Y[0] - K[0, 1:] @ alpha, left_out_residuals(0.1)[0])
# ```
#
# </details>
#
# **2.** `left_out_residuals` forms all of $G$, at a cost of $n^3$ for each $\lambda$. Get the same
# answer without forming any new $n \times n$ product.
#
# <details><summary>Solution</summary>
#
# Multiply $Y$ first, and note that $G_{jj} = \sum_k V_{jk}^2 / (s_k + \lambda)$.
#
# ```python
# GY = V @ (V.T @ Y / (s + 0.1)[:, None])
# diagonal = V**2 @ (1 / (s + 0.1))
# assert np.allclose(GY / diagonal[:, None], left_out_residuals(0.1))
# ```
#
# </details>
#
# **3.** Write the transform "square root, unit length" for the samples `X[few]`, and check it
# against the library's. Negative values keep their sign, and every transform ends by centring.
#
# <details><summary>Solution</summary>
#
# ```python
# from elsr.models.auto.transforms import Transform
#
# values = X[few].astype(float)
# roots = unit_rows(np.sign(values) * np.sqrt(np.abs(values)))
# library = Transform("square root, unit length", values).samples
# assert np.allclose(roots - roots.mean(axis=0), library)
# ```
#
# </details>
