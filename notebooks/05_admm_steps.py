# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 5. LRSR-eLSR and ADMM, step by step
#
# **Study time:** about 180 minutes.
#
# Chapter 4 found three faults in least squares, and a remedy for each. LRSR-eLSR uses all three
# remedies at once, so it must learn its weights, its targets and its noise together. No formula
# gives all of them. **How can we minimise an objective with several unknowns and awkward
# penalties?**
#
# The answer is the **alternating direction method of multipliers** (ADMM), which splits a hard
# problem into easy ones and solves them in turn. In this chapter you will learn
#
# - how the model is built up, one term at a time;
# - the two ideas behind ADMM, proximal operators and Lagrange multipliers;
# - how to derive each of the six steps, and check it on numbers small enough to read;
# - how much computation the algorithm needs, and what it does on real data.
#
# In the exercises you will write the whole algorithm yourself.
#
# > **The paper's equations are rebuilt.** The method is that of Wu et al. (2023). Our copy of the
# > paper has its prose, but none of its equations, tables or figures, so we worked out every formula
# > from the prose. A number such as "paper 9" says which of the paper's equations a formula stands
# > for, and the printed one may differ. Every result here is our own.

# %% tags=["parameters"]
# A named data set, or the path of your own. A relative path starts from this notebook's folder in
# JupyterLab, and from the current folder under `elsr report`.
data = "digits"
features = None  # in your own file, the variable that holds the samples
labels = None  # in your own file, the variable or column that holds the labels
resize = None  # for your own images, a size such as 32 or "28x23"
images = None  # "28x28" if the rows are images of that size; False if they are not images
transpose = False  # True if your images appear mirrored about their diagonal
color = False  # True keeps the colours of your images
encoding = "utf-8"  # the encoding of your text file
min_per_class = None  # leave out classes with fewer samples than this
groups = None  # the column, or the pattern in file names, that marks samples which belong together
drop = None  # columns of your table to leave out
max_gb = 4.0  # refuse data larger than this
seed = 0  # chooses the training samples
per_class = 40  # training samples per class
lambda1 = 0.1  # the penalty on large weights
lambda2 = 10.0  # the penalty on noise; inf allows none
lambda3 = 0.1  # the penalty on rank

# %% tags=["hide-input"]
from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pandas as pd
from numpy import ndarray
from numpy.linalg import norm
from scipy.optimize import minimize

from elsr import LRSReLSR, plots
from elsr.core import Problem, admm, certified, eigenbasis, nearest, prox, unit_rows
from elsr.datasets import load_for_comparison, small_split
from elsr.tutorial import (
    as_text,
    check,
    figure,
    finding,
    say,
    show_reading,
    show_source,
    show_table,
    slider,
    use_style,
)

use_style()
np.set_printoptions(precision=3, suppress=True)

# %% [markdown]
# ## The model
#
# As in chapter 4, the columns of $X$ are $n$ samples with $d$ features each, there are $c$ classes,
# and $WX$ holds the scores. We start from ridge regression onto the one-hot targets $Y$. The
# factors of ½ change nothing important, and they cancel when we differentiate.
#
# $$\frac{1}{2}\|WX - Y\|^2 + \frac{\lambda_1}{2}\|W\|^2 \qquad (\text{paper } 4)$$
#
# **Loosen the targets, and make room for noise.** We replace $Y$ with learnt targets $H$. As in
# ReLSR, which is the paper's equation 5, the true class must lead every rival by a margin of at
# least 1 in each column of $H$. We also add a noise matrix $E$, which can absorb large errors. Its
# ℓ₂,₁ norm is not squared, so a large error costs less there than it would in the squared loss.
#
# $$\frac{1}{2}\|WX - H - E\|^2 + \frac{\lambda_1}{2}\|W\|^2 + \lambda_2\|E\|_{2,1} \qquad (\text{paper } 7)$$
#
# **Use the correlation.** If the samples are mixtures of a few patterns, then a few patterns should
# be enough to classify them. So we add a penalty on the rank of $W$.
#
# $$\frac{1}{2}\|WX - H - E\|^2 + \frac{\lambda_1}{2}\|W\|^2 + \lambda_2\|E\|_{2,1} + \lambda_3\,\mathrm{rank}(W) \qquad (\text{paper } 8)$$
#
# **Make it solvable.** The rank *counts* the non-zero singular values, and a count gives an
# optimiser no guidance: if a singular value shrinks from 1 to 0.001, the rank does not change. The
# nuclear norm *adds* the singular values instead, so it rewards every step towards zero. Putting it
# in place of the rank gives the objective of LRSR-eLSR:
#
# $$\frac{1}{2}\|WX - H - E\|^2 + \frac{\lambda_1}{2}\|W\|^2 + \lambda_2\|E\|_{2,1} + \lambda_3\|W\|_* \qquad (\text{paper } 9)$$
#
# We minimise it over $W$, $E$, and every $H$ that has the margin. The problem is **convex**
# (chapter 2): every term is a norm or a square of something linear, and a mixture of two targets
# that have the margin has it too. So any local minimum is also the global one. There are three
# hyperparameters.
#
# | Hyperparameter | Asks for | When it is larger |
# |---|---|---|
# | $\lambda_1$ | Small weights | All the weights shrink |
# | $\lambda_2$ | Noise in few rows | Whole rows of $E$ become zero |
# | $\lambda_3$ | Weights of low rank | Singular values of $W$ become zero |

# %% tags=["hide-input"]
with figure(
    "framework",
    caption="The framework of LRSR-eLSR, drawn from the paper's description. Only X and its labels "
    "are given. Training finds W, H and E, with the help of the factors A and B, which we meet "
    "below. Only W and the training samples' scores are needed afterwards.",
    alt="A diagram of matrices in three bands. Training: W times X is approximately H plus E. Low "
    "rank: W equals a narrow matrix A times a flat matrix B. Classifying: W times a new sample "
    "gives scores, and the training sample with the nearest scores supplies the label.",
):
    plots.framework.show_model()

# %% [markdown]
# ### What the name means
#
# LRSR-eLSR stands for *low-rank sparse representation based elastic least squares regression*.
# "Low-rank" is the penalty on $W$, and "sparse" is the penalty on $E$.
#
# The paper calls its targets **semi-flexible**. They are flexible because they are learnt, and only
# partly so because they must keep the margin. Without the margin, $W = 0$ and $H = 0$ would be a
# perfect and useless solution.
#
# **Elastic** very probably refers to the *elastic net* (Zou and Hastie 2005), which adds a squared
# penalty to an ℓ₁ penalty. The two penalties on $W$ do just that to its singular values:
# $\|W\|^2$ is the sum of their squares, and $\|W\|_*$ is their sum.
#
# ### Its ancestor
#
# An earlier method uses the word in exactly that sense. MENLR (Zhang et al. 2017) has the same learnt
# targets, the same two penalties on $W$, and the same steps for minimising them. **What LRSR-eLSR
# adds to MENLR is the noise term $E$.** It also seems to leave out MENLR's bias, which will matter in
# chapter 7.
#
# MENLR's authors published their code, so it is outside evidence for our rebuilt equations. On a
# set of faces, our steps 1 and 5, from their start, give their weights to within 0.1%. The project's
# tests check this.
#
# ## First tool: proximal operators
#
# The last two penalties have a corner at zero, as $|e|$ does. There is no derivative at a corner,
# so we cannot simply set a gradient to zero. But one special problem remains easy: *stay close to a
# given input $z$, while keeping the penalty small.* For a single number, it is
#
# $$\min_e \quad \frac{1}{2}(e - z)^2 + \tau|e| \qquad (5.1)$$
#
# The function that takes $z$ to the best $e$ is called the **proximal operator** of the penalty
# (Parikh and Boyd 2014).
#
# Think of two forces. The first term pulls $e$ towards $z$, more strongly the farther away it is.
# The second pulls $e$ towards zero with a constant force $\tau$. If $z > \tau$, they balance at
# $e = z - \tau$. If $z$ is within $\tau$ of zero, the first force is too weak to pull $e$ out of
# the corner, and $e$ is exactly zero. Negative inputs are the mirror image. This operator is called
# **soft-thresholding**, and $\tau$ is the threshold:
#
# $$e = \mathrm{sign}(z)\,\max(|z| - \tau,\ 0) \qquad (5.2)$$

# %%
prox.shrink_entries(np.array([3.0, 0.6, -0.2, -2.5]), 1.0)

# %% tags=["hide-input"]
with figure(
    "soft-thresholding",
    caption="Left: with τ = 1, the input 3 has its minimum at 2, while the input 0.6 has its "
    "minimum in the corner at 0. Right: the result for every input. Small inputs become exactly "
    "zero, which is why this penalty gives sparse solutions.",
    alt="Left: two bowl-shaped curves, each with a corner at zero. Right: a function that is zero "
    "between minus 1 and 1, and rises with slope 1 outside that interval.",
):
    plots.proximal.show_soft_threshold()

# %% [markdown]
# There is a general rule behind this. At a corner, many straight lines touch the graph from below, and
# the slope of any of them is called a **subgradient**. For $|e|$ at zero, these are all the numbers
# from −1 to 1. A convex function is at its minimum exactly when *zero is one of its subgradients*.
# For equation (5.1), that means that $(z - e)/\tau$ must be a subgradient of $|e|$: the sign of $e$,
# or anything from −1 to 1 if $e = 0$. Let us check.

# %%
z = np.array([3.0, 0.6, -0.2, -2.5])
e = prox.shrink_entries(z, 1.0)
print("e:    ", e)
print("z - e:", z - e)

# %% [markdown]
# For matrices, each of the three norms of chapter 4 adds up some sizes. Its proximal operator
# soft-thresholds those same sizes, and leaves their directions unchanged.
#
# | Penalty | Its proximal operator reduces by $\tau$ | In `elsr.core.prox` |
# |---|---|---|
# | ℓ₁ norm | The size of each entry | `shrink_entries` |
# | ℓ₂,₁ norm | The length of each row | `shrink_rows` |
# | Nuclear norm | Each singular value | `shrink_singular_values` |
#
# The last is known as **singular value thresholding** (Cai et al. 2010). Move the slider to apply
# all three to the same matrix.

# %% tags=["hide-input"]
shrinking = [[2.4, -1.6, 1.1, 0.5, 2], [1.2, -1.4, -0.9, 0.3, 1.3], [-0.3, 0.8, 1.4, -0.7, 0.2]]
slider(
    "three-proximal-operators",
    plots.proximal.threshold_frames(np.array([*shrinking, [0.4, 0.2, -0.1, 0.6, -0.4]])),
    [0, 0.5, 1, 1.5, 2, 3],
    label="threshold τ",
    caption="Three proximal operators act on one 4 × 5 matrix. Above: the sizes that each one "
    "reduces by τ, before (light grey) and after (green). Below: the result, with positive entries "
    "in red, negative ones in blue, and exact zeros in dark grey. The first operator removes "
    "scattered entries, and the second whole rows. The third lowers the rank instead of making "
    "zeros: at τ = 3, every row is a multiple of one pattern.",
    alt="Bar charts of a matrix's entries, row lengths and singular values, with a threshold line, "
    "above three pictures of the matrix. As the threshold rises, the smallest bars vanish first.",
    start=2,
)

# %% [markdown]
# ## Second tool: Lagrange multipliers and ADMM
#
# A proximal operator solves only its own special problem. In our objective, $W$ appears in the
# nuclear norm *and* in a loss that involves the data. ADMM separates the two, by giving each its
# own copy of the unknown and requiring the copies to be equal. So we need a way to minimise subject
# to a constraint. We shall work it out with just two variables, $w$ and $q$.
#
# ### A price for breaking the constraint
#
# Suppose that $w$ would like to be 3 and $q$ would like to be 1, but they must be equal:
#
# $$\min_{w,\ q} \quad \frac{1}{2}(w - 3)^2 + \frac{1}{2}(q - 1)^2 \quad \text{subject to} \quad w = q$$
#
# The answer is clearly $w = q = 2$. Lagrange's method finds it without enforcing the constraint at
# all. Instead, it charges a *price* $C$ for each unit by which $w$ exceeds $q$. The objective plus
# this charge is the **Lagrangian**:
#
# $$\frac{1}{2}(w - 3)^2 + \frac{1}{2}(q - 1)^2 + C(w - q) \qquad (5.3)$$
#
# Now the two variables are independent, and setting the derivatives to zero gives $w = 3 - C$ and
# $q = 1 + C$. At the right price, $C = 1$, they agree of their own accord.

# %% tags=["hide-input"]
with figure(
    "lagrange-multiplier",
    caption="Contours of the Lagrangian at three prices. Raising C moves its minimum towards the "
    "constraint. At C = 1 the minimum satisfies the constraint, and so solves the problem.",
    alt="Three plots of circular contours in the plane of w and q, with the diagonal line w = q. "
    "The centre of the circles moves from (3, 1) to (2.5, 1.5), and then onto the line at (2, 2).",
):
    plots.lagrange.show_multiplier([0, 0.5, 1])

# %% [markdown]
# The price $C$ is called a **Lagrange multiplier**, or a **dual variable**. The original unknowns,
# $w$ and $q$, are the **primal variables**. The picture also suggests how to find the right price:
# raise it while $w > q$, and lower it while $w < q$.
#
# ### ADMM with two variables
#
# Now take a problem with a corner: minimise $\frac{1}{2}(w - 3)^2 + |w|$. Least squares with an ℓ₁
# penalty is called the **lasso** (Tibshirani 1996), and this is the smallest possible example. We
# know from soft-thresholding that the answer is 2, so we can see whether ADMM finds it. First we
# give each term its own copy of the unknown:
#
# $$\min_{w,\ q} \quad \frac{1}{2}(w - 3)^2 + |q| \quad \text{subject to} \quad w = q$$
#
# Here a price alone is not enough. The terms in $q$ would be $|q| - Cq$. For $C$ just below 1 the
# best $q$ is 0, and for $C$ just above 1 it is infinite. To steady it, we also join the copies with
# a *spring*, which costs $\frac{\mu}{2}(w - q)^2$. Its stiffness $\mu$ is called the **penalty
# parameter**. The result is the **augmented Lagrangian**:
#
# $$L = \frac{1}{2}(w - 3)^2 + |q| + C(w - q) + \frac{\mu}{2}(w - q)^2 \qquad (5.4)$$
#
# One iteration of ADMM has three steps (Boyd et al. 2011).
#
# 1. **Minimise $L$ over $w$.** The corner belongs to $q$, so we can set the derivative
#    $w - 3 + C + \mu(w - q)$ to zero and solve.
# 2. **Minimise $L$ over $q$.** Apart from a constant, the price and the spring add up to
#    $\frac{\mu}{2}(q - z)^2$ with $z = w + C/\mu$. After dividing by $\mu$, this is equation (5.1)
#    with the threshold $1/\mu$.
# 3. **Update the price**, by adding $\mu(w - q)$ to $C$.


# %%
def two_variable_admm(update_price: bool = True, mu: float = 1.0) -> ndarray:
    q, C, path = 0.0, 0.0, []
    for _ in range(20):
        w = (3 + mu * q - C) / (1 + mu)
        q = prox.shrink_entries(w + C / mu, 1 / mu)
        if update_price:
            C = C + mu * (w - q)
        path.append((w, q, C))
    return np.array(path)


two_variable_admm()[[0, 1, 2, -1]]  # w, q and C after iterations 1, 2, 3 and 20

# %% tags=["hide-input"]
with figure(
    "admm-two-variables",
    caption="Each iteration moves sideways (w) and then up (q): these are the alternating "
    "directions of the method's name. With the spring alone, the copies come to rest apart. When "
    "the price is updated too, they reach the solution.",
    alt="Two staircase paths from the origin in the plane of w and q. With the spring alone the "
    "path ends at (2, 1), off the line w = q. With ADMM it climbs along the line to (2, 2).",
):
    plots.lagrange.show_two_variables(
        {
            "The spring alone": two_variable_admm(False),
            "Spring and price: ADMM": two_variable_admm(),
        }
    )

# %% [markdown]
# A spring pulls only while it is stretched, so it can never close the gap by itself. The price
# keeps changing for as long as any gap remains. In the end the price does all the pulling, and the
# spring is slack.
#
# The gap $w - q$ is called the **primal residual**. Notice that it is already zero after iteration
# 2, when both copies are 1.25 and still far from the answer. Agreement alone does not mean that we
# have finished, a point to which chapter 6 returns.
#
# That is all of ADMM: **split the unknown, minimise over each copy in turn, and update the price.**
#
# ## Splitting the real problem
#
# We could now give $W$ a copy, and apply singular value thresholding to it. That would need an SVD
# in every iteration. The paper avoids the SVD by writing the copy as a product $AB$, where $A$ is
# $c \times r$ and $B$ is $r \times d$. The $r$ rows of $B$ are patterns of features, and each row
# of $A$ says how much of each pattern one class uses. The nuclear norm then becomes two ordinary
# sums of squares, thanks to this identity (Recht et al. 2010):
#
# $$\|W\|_* = \min_{AB = W} \ \frac{1}{2}\left(\|A\|^2 + \|B\|^2\right) \qquad (5.5)$$
#
# For a 1 × 1 matrix, it says that $|ab| \le \frac{1}{2}(a^2 + b^2)$, with equality when the two
# factors have the same size.

# %% tags=["hide-input"]
with figure(
    "rank-surrogates",
    caption="The two substitutions, for a 1 × 1 matrix w. Left: the rank is flat except for one "
    "jump, while the nuclear norm always slopes towards zero. Right: of all the ways to write 2 as "
    "a product ab, the cheapest has a = b, and costs exactly 2.",
    alt="Left: a horizontal line at 1 with a single point at 0, and a V shape. Right: a U-shaped "
    "curve that touches the horizontal line at height 2, where a is the square root of 2.",
):
    plots.svd.show_rank_surrogates()

# %% [markdown]
# <details><summary>Proof for matrices</summary>
#
# Write the SVD as $W = U \Sigma V^\top$. The nuclear norm is the trace (the sum of the diagonal) of
# $\Sigma = U^\top W V$. So for any factors with $AB = W$,
#
# $$\|W\|_* = \mathrm{trace}(U^\top A B V) \le \|U^\top A\| \, \|BV\| \le \|A\| \, \|B\| \le \frac{1}{2}\left(\|A\|^2 + \|B\|^2\right)$$
#
# The first inequality is the Cauchy–Schwarz inequality. The second holds because projecting onto
# perpendicular unit vectors cannot make anything longer. The third is the 1 × 1 case. All three
# become equalities if the factors share the singular values evenly, as $A = U\Sigma^{1/2}$ and
# $B = \Sigma^{1/2} V^\top$.
#
# </details>
#
# Nothing is lost as long as $r$ is at least the rank of the best $W$. The problem is now to
# minimise
#
# $$F = \frac{1}{2}\|WX - H - E\|^2 + \frac{\lambda_1}{2}\|W\|^2 + \lambda_2\|E\|_{2,1} + \frac{\lambda_3}{2}\left(\|A\|^2 + \|B\|^2\right) \qquad (\text{paper } 10)$$
#
# subject to $W = AB$ and the margin. (This stands for the paper's equations 10 and 11.) As before,
# we add a price and a spring. Every entry of $W - AB$ has its own price, so the dual variable $C$
# is now a matrix. The **inner product** $\langle \cdot, \cdot \rangle$ multiplies two matrices
# entry by entry and adds up the results.
#
# $$L = F + \langle C, W - AB \rangle + \frac{\mu}{2}\|W - AB\|^2 \qquad (\text{paper } 12)$$
#
# Steps 1 to 5 each minimise $L$ over one of $W$, $E$, $A$, $B$ and $H$, with the others held fixed.
# Step 6 updates $C$ and $\mu$.
#
# We have given something up. The standard proof that ADMM converges is for a convex problem with
# two groups of unknowns. We have five, and the product $AB$ makes this form of the problem
# non-convex. Chapter 6 asks whether the steps still reach the minimum.
#
# ## The six steps
#
# We shall follow one iteration on a tiny problem, with three classes, five features and nine
# samples. It has its own hyperparameters, chosen so that every step has something to do.
# (`eigenbasis` rotates the feature axes, for a reason that step 1 explains.)

# %%
y = np.repeat([0, 1, 2], 3)
raw_X = np.random.RandomState(2).normal(scale=0.5, size=(5, 9))
raw_X[:3] += prox.one_hot(y)  # each of the first three features hints at one class
basis = eigenbasis(raw_X)
X = basis.X
tiny = Problem(X, basis.eigenvalues, y, lambda1=0.5, lambda2=1.0, lambda3=0.7)

# %% [markdown]
# In the first iteration $E$ and $C$ are zero, which would hide any mistake in their signs. So we
# let the library run that one, and do the *second* by hand. The state `s0` holds the six matrices
# and $\mu$. Step 1 will turn it into `s1`, step 2 into `s2`, and so on. (`_replace` makes a copy of
# a state with one matrix changed.)

# %%
s0 = next(admm.rounds(tiny, mu=1.0))
{name: getattr(s0, name).shape for name in "WEABHC"}

# %% [markdown]
# A derivation can go wrong, so we want an independent check. Here is the augmented Lagrangian,
# typed in exactly as it stands. After each step, `scipy_agrees` hands it to SciPy's general-purpose
# minimiser, which knows none of our formulas, and reports whether SciPy finds the same matrix.


# %%
def lagrangian(s: admm.Round) -> float:
    return (
        norm(s.W @ X - s.H - s.E) ** 2 / 2
        + tiny.lambda1 / 2 * norm(s.W) ** 2
        + tiny.lambda2 * norm(s.E, axis=1).sum()
        + tiny.lambda3 / 2 * (norm(s.A) ** 2 + norm(s.B) ** 2)
        + np.sum(s.C * (s.W - s.A @ s.B))
        + s.mu / 2 * norm(s.W - s.A @ s.B) ** 2
    )


def scipy_agrees(before: admm.Round, name: str, answer: ndarray) -> bool:
    def changed(entries: ndarray) -> admm.Round:
        return before._replace(**{name: entries.reshape(answer.shape)})

    def spare_margin(entries: ndarray) -> ndarray:
        H = changed(entries).H
        return (H[y, np.arange(len(y))] - H - 1)[prox.one_hot(y) == 0]

    found = minimize(
        lambda entries: lagrangian(changed(entries)),
        getattr(before, name).ravel(),
        method="SLSQP",
        constraints=[{"type": "ineq", "fun": spare_margin}] if name == "H" else [],
        tol=1e-13,
    )
    return np.allclose(found.x, answer.ravel(), atol=1e-3)


print(f"L = {lagrangian(s0):.3f}")

# %% [markdown]
# ### Step 1: the weights W
#
# *Fit the current targets, without straying far from the copy $AB$.* These are the terms of $L$
# that contain $W$. None of them has a corner.
#
# $$\frac{1}{2}\|WX - H - E\|^2 + \frac{\lambda_1}{2}\|W\|^2 + \langle C, W \rangle + \frac{\mu}{2}\|W - AB\|^2 \qquad (\text{paper } 13)$$
#
# We differentiate each term as in chapter 4. The only new one is $\langle C, W \rangle$, whose
# gradient is $C$. At the minimum, the four gradients add up to zero:
#
# $$(WX - H - E)X^\top + \lambda_1 W + C + \mu(W - AB) = 0 \qquad (\text{paper } 14)$$
#
# Collecting the terms in $W$ and solving gives
#
# $$W = \left((H + E)X^\top + \mu AB - C\right)\left(XX^\top + (\lambda_1 + \mu)I\right)^{-1} \qquad (\text{paper } 15)$$
#
# Compare this with equation (4.2). It is ridge regression onto $H + E$, with an extra pull towards
# $AB$.
#
# The matrix to invert is $d \times d$, and it changes whenever $\mu$ does, so this looks expensive.
# The library avoids the cost with one piece of preparation. It rotates the feature axes to lie
# along the singular vectors $U_i$ of $X$. Rotating $X$ and $W$ together changes no score and no
# norm, so the problem is the same. But in the new axes $XX^\top$ is a diagonal matrix, whose
# entries $\sigma_i^2$ are its **eigenvalues**, and inverting a diagonal matrix is just division.
# `basis.restore` rotates the answer back at the end.

# %% tags=["hide-input"]
show_source(admm.update_W)

# %%
new_W = admm.update_W(X, tiny.eigenvalues, s0.H, s0.E, s0.A @ s0.B, s0.C, tiny.lambda1, s0.mu)
s1 = s0._replace(W=new_W)
scipy_agrees(s0, "W", s1.W)

# %% tags=["hide-input"]
with figure(
    "step-weights",
    caption="Step 1, shown in the original feature axes. Red is positive and blue is negative. The "
    "change mostly has the opposite colour to W, because the price and the spring are pulling the "
    "weights towards a smaller AB.",
    alt="Three 3 by 5 grids of numbers: W before the step, W after it, and the change. The largest "
    "weights lie on the diagonal, and all of them shrink.",
):
    plots.admm.show_change("W", basis.restore(s0.W), basis.restore(s1.W), "class", "feature")

# %% [markdown]
# A check is useful only if it can fail. Let us make a common mistake, and give $C$ the wrong sign:

# %%
wrong_W = admm.update_W(X, tiny.eigenvalues, s0.H, s0.E, s0.A @ s0.B, -s0.C, tiny.lambda1, s0.mu)
scipy_agrees(s0, "W", wrong_W)

# %% [markdown]
# ### Step 2: the noise E
#
# *Treat as noise the part of the error that is too large to be worth fitting.* With the
# **residual** $R = WX - H$, which is what the scores miss the targets by, the terms that contain
# $E$ are
#
# $$\frac{1}{2}\|E - R\|^2 + \lambda_2\|E\|_{2,1}$$
#
# This is the proximal problem of the ℓ₂,₁ norm, and we can now see why its answer is to shorten the
# rows. Both terms are sums over rows, so take one row $R_i$ and the matching row $E_i$. The penalty
# depends only on the length of $E_i$. Among all rows of a given length, the one nearest to $R_i$
# points the same way as $R_i$. That leaves only the length to choose, which is equation (5.1) with
# $z = \|R_i\|$ and $\tau = \lambda_2$. So each row is shortened by $\lambda_2$, or becomes zero:
#
# $$E_i = \max\left(1 - \frac{\lambda_2}{\|R_i\|},\ 0\right) R_i \qquad (\text{paper } 16)$$

# %% tags=["hide-input"]
show_source(admm.update_E, prox.shrink_rows, prox.shrinkage)

# %%
s2 = s1._replace(E=admm.update_E(s1.W @ X, s1.H, tiny.lambda2))
scipy_agrees(s1, "E", s2.E)

# %% tags=["hide-input"]
with figure(
    "step-noise",
    caption="Step 2. Only the part of a row's length that exceeds λ₂ goes into E. The last row is "
    "shorter than λ₂, so its row of E is exactly zero.",
    alt="Three bars, of which two rise above a dashed line at 1. Beside them, the matrix E before "
    "and after the step has two rows of small numbers and one row of zeros.",
):
    plots.admm.show_noise_step(s1.W @ X - s1.H, s1.E, s2.E, tiny.lambda2)

# %% [markdown]
# After this step, no row of $WX - H - E$ is longer than $\lambda_2$. That limits how hard any row
# can pull on $W$, and is the robustness that the paper is aiming for.
#
# Two things follow. If $\lambda_2$ is larger than every row's length, $E$ is zero and plays no
# part. Also, a row of $E$ belongs to a *class*, not to a sample. So, as we read the paper, $E$ can
# excuse a class that is hard to fit, but cannot single out one corrupted image. Chapter 8 tests
# whether it helps with corrupted data.
#
# ### Step 3: the left factor A
#
# *Bring the copy $AB$ towards the weights, as cheaply as possible.* As in the problem with two
# variables, the price and the spring combine into a single square. Apart from a constant,
#
# $$\langle C, W - AB \rangle + \frac{\mu}{2}\|W - AB\|^2 = \frac{\mu}{2}\|AB - Z\|^2 \quad \text{where} \quad Z = W + \frac{C}{\mu}$$
#
# So the price simply moves the point that $AB$ aims at, from $W$ to $Z$. The terms that contain $A$
# are then
#
# $$\frac{\mu}{2}\|AB - Z\|^2 + \frac{\lambda_3}{2}\|A\|^2$$
#
# This is ridge regression again, with $B$ as the data and $Z$ as the targets. We set the gradient
# $\mu(AB - Z)B^\top + \lambda_3 A$ to zero, and write $\mu Z$ as $C + \mu W$:
#
# $$A = (C + \mu W)B^\top\left(\lambda_3 I + \mu BB^\top\right)^{-1} \qquad (\text{paper } 17)$$
#
# The matrix to invert is only $r \times r$, so this step is cheap.

# %% tags=["hide-input"]
show_source(admm.update_A)

# %%
s3 = s2._replace(A=admm.update_A(s2.W, s2.B, s2.C, tiny.lambda3, s2.mu))
scipy_agrees(s2, "A", s3.A)

# %% [markdown]
# ### Step 4: the right factor B
#
# *Step 3 changed how much of each pattern the classes use. Now adjust the patterns themselves.*
# This is the mirror image of step 3. The terms that contain $B$ are
#
# $$\frac{\mu}{2}\|AB - Z\|^2 + \frac{\lambda_3}{2}\|B\|^2$$
#
# Their gradient is $\mu A^\top(AB - Z) + \lambda_3 B$, which is zero at
#
# $$B = \left(\lambda_3 I + \mu A^\top A\right)^{-1} A^\top (C + \mu W) \qquad (\text{paper } 18)$$

# %% tags=["hide-input"]
show_source(admm.update_B)

# %%
s4 = s3._replace(B=admm.update_B(s3.W, s3.A, s3.C, tiny.lambda3, s3.mu))
scipy_agrees(s3, "B", s4.B)

# %% [markdown]
# How can two ridge regressions lower a rank? To see, let us hold everything else fixed and repeat
# only these two steps. Then we compare $AB$ with the result of singular value thresholding.

# %%
A, B, products = s2.A, s2.B, []
for _ in range(15):
    products.append(A @ B)
    A = admm.update_A(s2.W, B, s2.C, tiny.lambda3, s2.mu)
    B = admm.update_B(s2.W, A, s2.C, tiny.lambda3, s2.mu)

Z, threshold = s2.W + s2.C / s2.mu, tiny.lambda3 / s2.mu
np.allclose(A @ B, prox.shrink_singular_values(Z, threshold), atol=1e-3)

# %% tags=["hide-input"]
with figure(
    "step-factors",
    caption="Steps 3 and 4, repeated. Each singular value of AB settles on that of Z lowered by "
    "λ₃/μ. The third singular value of Z is below this threshold, so it vanishes from AB.",
    alt="Three curves of singular values against repeats. Two rise to dashed horizontal lines "
    "within about five repeats, and the third falls to zero.",
):
    plots.admm.show_factor_steps(Z, products, threshold)

# %% [markdown]
# So steps 3 and 4 work towards the proximal operator of the nuclear norm, without ever computing an
# SVD. The algorithm takes just one pair of these steps in each iteration.
#
# Notice that $B = 0$ gives $A = 0$, which gives $B = 0$ again. Factors that start at zero stay
# there for ever, so we must start them somewhere else.
#
# ### Step 5: the targets H
#
# *Move the targets as near to the scores as the margin allows.* Only the loss contains $H$. With
# $S = WX - E$ for the scores after the noise is removed, we must minimise
#
# $$\frac{1}{2}\|S - H\|^2 \qquad (\text{paper } 19)$$
#
# We solved this problem for ReLSR in chapter 4. Each column $s$ is treated separately. If its true
# class is $y$, each rival $i$ has the shortfall
#
# $$v_i = s_i + 1 - s_y \qquad (\text{paper } 20)$$
#
# We sort the shortfalls, largest first, and find the rise $\Delta$ from equation (4.7). The true
# class goes up by $\Delta$, and any rival that is still too close comes down:
#
# $$h_y = s_y + \Delta, \qquad h_i = \min(s_i,\ h_y - 1) \qquad (\text{paper } 21)$$

# %% tags=["hide-input"]
show_source(admm.update_H)

# %%
s5 = s4._replace(H=admm.update_H(s4.W @ X, s4.E, y))
scipy_agrees(s4, "H", s5.H)

# %% tags=["hide-input"]
with figure(
    "step-targets",
    caption="Step 5. Each grey band has height 1. Starting from the scores (hollow circles), the "
    "true class is raised to the top of its band, and any rival inside it is lowered to the "
    "bottom. The bands lie at different heights: each sample gets the targets that suit it.",
    alt="Nine grey bands of equal height, one per sample. In each, one score is moved up to the "
    "top edge, and the other two end at or below the bottom edge.",
):
    plots.admm.show_target_step(s4.W @ X - s4.E, s4.H, s5.H, y)

# %% [markdown]
# **Another reading of the paper.** Its description of this step names only two entries, the true
# class and the largest score. It may mean that only this pair should move. The library offers that
# reading as `targets="top_rival"`, and chapter 7 tests both. They differ when two rivals are close.
# In this example, where the first class is the true one, moving only the top rival leaves the third
# class less than 1 behind:

# %%
column, true_class = np.array([[1.0], [0.9], [0.6], [-1.0]]), np.array([0])
print("Exact projection:", prox.retarget(column, true_class).ravel())
print("Top rival only:  ", prox.retarget_top_rival(column, true_class).ravel())

# %% [markdown]
# ### Step 6: the dual variable C and the penalty parameter μ
#
# *Raise the price wherever the copies still disagree.* This is the update that we used with two
# variables. In addition, the spring becomes stiffer by a factor $\rho$, up to a limit:
#
# $$C \leftarrow C + \mu(W - AB), \qquad \mu \leftarrow \min(\rho\mu,\ \mu_{\max}) \qquad (\text{paper } 22)$$
#
# Why add exactly $\mu(W - AB)$? Look back at the gradient in step 1. The weights feel the price and
# the spring only through their sum, $C + \mu(W - AB)$. The update transfers the spring's present
# force to the price, so that the same pull can continue without the spring being stretched.
#
# The gradient of $L$ with respect to $C$ is $W - AB$, so this is also a step of gradient *ascent*,
# with $\mu$ as its learning rate. It is known as **dual ascent**.

# %% tags=["hide-input"]
show_source(admm.update_multiplier)

# %%
new_C, new_mu = admm.update_multiplier(s5.W, s5.A @ s5.B, s5.C, s5.mu, rho=1.1, mu_max=1e8)
s6 = s5._replace(C=new_C, mu=new_mu)
print(f"μ grows from {s5.mu:g} to {s6.mu:g}.")

# %% tags=["hide-input"]
with figure(
    "step-dual",
    caption="Step 6. The change is μ(W − AB). It has much the same colours as C, because the "
    "copies still disagree in the same places, so those prices keep rising. C is a running total "
    "of all the disagreement so far.",
    alt="Three 3 by 5 grids of numbers: C before the step, C after it, and the change. The largest "
    "entries lie on the diagonal, and all of them grow.",
):
    plots.admm.show_change("C", basis.restore(s5.C), basis.restore(s6.C), "class", "feature")

# %% [markdown]
# ### One whole iteration
#
# Our six steps should give the same matrices as the library's second iteration.

# %%
_, second = islice(admm.rounds(tiny, mu=1.0), 2)
all(np.allclose(getattr(s6, name), getattr(second, name)) for name in "WEABHC")

# %% tags=["hide-input"]
with figure(
    "one-iteration",
    caption="The augmented Lagrangian during one iteration. Steps 1 to 5 each lower it, and step 6 "
    "raises it.",
    alt="A waterfall chart with five bars that step down, the first being the largest, and a sixth "
    "bar that steps up.",
):
    plots.admm.show_staircase([lagrangian(s) for s in (s0, s1, s2, s3, s4, s5, s6)])

# %% [markdown]
# ADMM is therefore not simple descent. It looks for a **saddle point**, at which the primal
# variables cannot lower $L$ and the dual variable cannot raise it.
#
# ## The whole algorithm
#
# The solver simply repeats the six steps. Use the slider to watch it solve the tiny problem.

# %%
states = list(islice(admm.rounds(tiny, mu=1.0), 20))

# %% tags=["hide-input"]
slider(
    "admm-iterations",
    plots.admm.iteration_frames(states, basis.restore),
    [1, 2, 3, 5, 8, 12, 20],
    label="iteration",
    caption="ADMM on the tiny problem. Red is positive, blue is negative, and dark grey is exactly "
    "zero. W and AB start far apart and meet, so the primal residual fades to white. The targets H "
    "drift away from 0 and 1. By iteration 8, only one row of the noise E remains.",
    alt="Coloured grids for W, AB, their difference, H and E, and a falling curve of the size of "
    "the difference. Over 20 iterations W and AB become the same, and E keeps one non-zero row.",
)

# %% [markdown]
# Here is the library's loop. It is a Python generator, which hands back the state after each
# iteration for as long as we keep asking. (The bias `b` is an option that the paper does not have.
# It is zero here.)

# %% tags=["hide-input"]
show_source(admm.rounds)

# %% [markdown]
# ### What we had to choose
#
# The paper's prose leaves several details open. **These choices are ours**, so their consequences
# should not be blamed on the paper.
#
# | Detail | Our choice | Reason |
# |---|---|---|
# | Constants | A factor of ½ on every square | It only rescales the hyperparameters |
# | Inner size | $r = \min(c, d)$ | It rules out no $W$, and leaves the rank to $\lambda_3$ |
# | Start | $H = Y$ and $E = C = 0$, with $AB$ equal to the ridge solution | Factors of zero would never move |
# | Penalty parameter | $\mu = 0.001$ at first, $\rho = 1.1$, $\mu_{\max} = 10^8$ | This is customary. The paper says only that $\rho$ and $\mu_{\max}$ are small and positive |
# | Step 5 | The exact projection | It minimises $L$ |
# | Stopping | After 30 iterations | Related methods do so. Chapter 6 shows the effect |
# | Scaling | Every sample has length 1, and so do its scores when we classify | The published code of related methods does so. Chapter 7 tests the alternatives |
#
# MENLR's code makes the same choice for step 5, and other choices elsewhere:
#
# | | Ours | MENLR |
# |---|---|---|
# | Penalty parameter $\mu$ | Grows from 0.001 to 0.017 | Stays at $10^{-8}$ |
# | Iterations | 30 | 35 |
# | Inner size $r$ | $\min(c, d)$ | At most $c - 1$, rounded down to a multiple of 5 |
#
# Its schedule fits the paper's remark that $\mu_{\max}$ is small. But $W$ feels the factors only
# through $\mu$, so with a $\mu$ that tiny the low-rank term does nothing at all. Our schedule gives
# that term more of a chance.
#
# ### What it costs
#
# The paper gives its cost as $O(t(d^3 + 2r^3))$ for $t$ iterations. The notation $O(\cdot)$ says
# how the number of operations grows with the size of the problem, ignoring constant factors.
# Inverting a $d \times d$ matrix takes about $d^3$ operations, and step 1 as written does so in
# every iteration. Steps 3 and 4 each invert an $r \times r$ matrix. The paper's count leaves out
# the matrix products.
#
# We rotate the axes once, and then never invert a large matrix. What remains in each iteration is
# mainly two products with the rotated $X$. That matrix has $k$ rows, where $k$ is the rank of the
# data, which is at most the smaller of $d$ and $n$.
#
# | | Once | In each iteration |
# |---|---|---|
# | The paper | | $O(d^3 + 2r^3)$ |
# | This library | $O(dn \cdot \min(d, n))$ | $O(ckn + r^3)$ |
#
# For 400 digits with $d = 784$ and $c = 10$, $d^3$ is about 480 million in every iteration. The
# rotation's count is about 125 million, once, and after that $ckn$ is at most 1.6 million. The
# results are the same either way. Operation counts are not running times, which `make bench`
# measures.
#
# ## On real data

# %% tags=["hide-input"]
dataset = load_for_comparison(
    data, features=features, labels=labels, resize=resize, images=images, transpose=transpose,
    color=color, encoding=encoding, min_per_class=min_per_class, groups=groups, drop=drop,
    max_gb=max_gb,
)  # fmt: skip
show_reading(dataset)

# %% [markdown]
# Like the paper, we train on a few samples of each class. `LRSReLSR` wraps the loop as a
# scikit-learn classifier, so it takes one sample per *row*. It scales the samples, rotates the
# axes, runs 30 iterations, and rotates $W$ back.
#
# To look inside, we also set up the same problem for the loop itself. The record `trial` keeps the
# split and the settings together, and every result below is computed from it.

# %%
split = small_split(dataset, per_class, seed)
model = LRSReLSR(lambda1, lambda2, lambda3, unit_norm=True).fit(split.X_train, split.y_train)

rotated = eigenbasis(unit_rows(split.X_train).T)
classes = np.unique(split.y_train, return_inverse=True)[1]
problem = Problem(rotated.X, rotated.eigenvalues, classes, lambda1, lambda2, lambda3)

trial = SimpleNamespace(split=split, model=model, problem=problem, name=as_text(dataset.name))
trial.settings = f"λ₁ = {lambda1:g}, λ₂ = {lambda2:g} and λ₃ = {lambda3:g}".replace("inf", "∞")
trial.history = list(islice(admm.rounds(problem), 120))
print(f"We train on {len(split.y_train):,} samples, and test on {len(split.y_test):,} others.")
print(f"W has shape {model.coef_.shape}, after {model.n_iter_} iterations.")

# %% [markdown]
# ### Watching the iterations
#
# That cell ran on past iteration 30, to see what would have come next.

# %% tags=["hide-input"]
first, last, final = (trial.history[k] for k in (0, 29, -1))
with figure(
    "admm-history",
    caption=f"ADMM on {trial.name}, with {trial.settings}. The dotted line marks "
    f"iteration 30. The objective is {first.objective:.4g} after one iteration, "
    f"{last.objective:.4g} after 30, and {final.objective:.4g} after 120. It need not fall "
    "in every iteration.",
    alt="Three plots against the iteration: the objective, the norms of W, AB and their "
    f"difference, and the penalty parameter. The objective goes from {first.objective:.4g} to "
    f"{final.objective:.4g}.",
):
    plots.admm.show_history(trial.history, stop=30)

if trial.problem.lambda3 == 0:
    say("With λ₃ = 0 the factors are not needed, so AB and μ are drawn as zero.")
else:
    apart = last.residual / norm(last.W)
    say(
        "Steps 3 and 4 lower singular values by λ₃/μ. This threshold starts at "
        f"{trial.problem.lambda3 / LRSReLSR().mu:g}, and the largest singular value of W starts at "
        f"{norm(first.W, 2):.1f}. When the threshold is the larger of the two, AB collapses to "
        "zero, and it recovers only after μ and C have grown. At iteration 30, the norm of the "
        f"primal residual W − AB is {apart:.0%} of the norm of W."
        + (" **So we stop well before the copies agree.**" if apart > 0.1 else "")
    )
say(
    f"At iteration 30, {last.E.any(axis=1).sum()} of the {len(last.E)} rows of E are non-zero. The "
    "longest row of WX − H has length "
    f"{norm(last.W @ trial.problem.X - last.H, axis=1).max():.2f}, and a row is used only if its "
    f"length exceeds λ₂ = {trial.problem.lambda2:g}."
)

# %% [markdown]
# ### A case in which every term acts
#
# With the default settings, neither $E$ nor the low rank has much to do. To see them at work we need
# a smaller $\lambda_2$, a larger $\lambda_3$, and a $\mu$ large enough for $W$ to feel it. We start
# from the point at which the best $W$ is zero, which exercise 6.3 derives, and take fractions of it.


# %%
def rank(W: ndarray) -> int:
    """The number of singular values above 1% of the largest."""
    values = np.linalg.svd(W, compute_uv=False)
    return np.sum(values > 0.01 * values[0])


def fatal_lambda3(problem: Problem) -> float:
    residual = 1 / (problem.y.max() + 1) - prox.one_hot(problem.y)  # at W = 0
    return norm(residual @ problem.X.T, 2) * min(1, problem.lambda2 / norm(residual, axis=1).max())


strong = replace(trial.problem, lambda2=np.inf)
strong = replace(strong, lambda3=0.3 * fatal_lambda3(strong))
*_, without_noise = islice(admm.rounds(strong, mu=1.0, rho=1.0), 100)
lengths = norm(without_noise.W @ strong.X - without_noise.H, axis=1)
strong = replace(strong, lambda2=np.median(lengths))
*_, state = islice(admm.rounds(strong, mu=1.0, rho=1.0), 100)

print(f"With λ₂ = {strong.lambda2:.2g}, λ₃ = {strong.lambda3:.2g}, μ = 1 and 100 iterations:")
print(f"  W has rank {rank(state.W)}, out of a possible {min(state.W.shape)};")
print(f"  {state.E.any(axis=1).sum()} of the {len(state.E)} rows of E are in use.")

# %% [markdown]
# The rows of $E$ that come into use are those of the classes that are hardest to fit. Whether such
# settings *classify* well is another matter, which chapter 8 tests.
#
# ### Does W really have low rank?
#
# We added the nuclear norm to lower the rank of $W$, so let us look at the singular values of $W$
# as $\lambda_3$ grows. We look twice: at the true minimum of the objective, which chapter 6 shows
# how to find, and after our 30 iterations.

# %%
shares = np.array([0.001, 0.004, 0.02, 0.1, 0.2, 0.35, 0.6, 1.0])
path = SimpleNamespace(trial=trial, values=shares * fatal_lambda3(trial.problem), best=[], early=[])
for value in path.values:
    changed = replace(trial.problem, lambda3=value)
    for state in islice(certified.rounds(changed), 1000):
        if state.gap <= 1e-4:
            break
    path.best.append(state.W)
    *_, state = islice(admm.rounds(changed), 30)
    path.early.append(state.W)

# %% tags=["hide-input"]
at_best, at_30 = (", ".join(str(rank(W)) for W in its) for its in (path.best, path.early))
with figure(
    "singular-values",
    caption=f"The singular values of W on {path.trial.name}, with λ₁ = "
    f"{path.trial.problem.lambda1:g} and λ₂ = {path.trial.problem.lambda2:g}. At the minimum "
    "(left), a larger λ₃ pushes them down, and the rank falls each time one reaches zero. From "
    f"left to right the ranks are {at_best}. After 30 iterations (right) they are {at_30}.",
    alt="Two plots of the singular values of W against lambda 3. At the minimum, the ranks are "
    f"{at_best}. After 30 iterations they are {at_30}.",
):
    both = {"At the minimum": np.array(path.best), "After 30 iterations": np.array(path.early)}
    plots.svd.show_singular_value_paths(path.values, both)

unchanged = path.values[[np.allclose(W, path.early[-1]) for W in path.early]]
if len(unchanged) > 1:
    say(
        f"**After 30 iterations, W is the same for every λ₃ tried from {unchanged[0]:.2g} "
        "upwards.** Step 1 feels λ₃ only through AB. Once λ₃ is large enough to keep AB near zero "
        "for all 30 iterations, its exact value makes no difference. This comes from our small "
        "starting μ and our early stop, not from the model."
    )

# %% [markdown]
# At the minimum, one singular value is usually zero even when $\lambda_3$ is tiny. Adding the same
# amount to all of a sample's scores changes no margin, so $W$ has no use for that direction.
# Chapter 8 asks what the low-rank term does at the settings that classify best.
#
# ### From scores to labels
#
# Each row of $W$ has one weight per feature, so when the samples are images we can draw it as an
# image too.

# %% tags=["hide-input"]
if trial.split.dataset.image_shape is None:
    say(f"The samples of {trial.name} are not images, so there is no picture.")
else:
    fitted = trial.model
    with figure(
        "admm-weights",
        caption="The rows of W, under the names of their classes (at most ten are shown). Ink or "
        "brightness on a red pixel raises the class's score, and on a blue pixel lowers it.",
        alt="One small image per class, with patches of positive and negative weight.",
    ):
        shape = trial.split.dataset.image_shape
        plots.images.show_images(fitted.coef_[:10], shape, titles=fitted.classes_[:10], signed=True)

# %% [markdown]
# The obvious way to classify is to choose the class with the largest score. The paper uses the
# **nearest-neighbour rule** instead, as is usual in this family of methods. It treats the $c$
# scores as a new, short description of a sample, which is why $W$ is often called a *projection*. A
# test sample takes the label of the training sample whose scores are nearest to its own. We first
# scale the scores to length 1, so that only their direction counts.


# %%
def nearest_training_samples(model: LRSReLSR, X_train: ndarray, X: ndarray) -> ndarray:
    return nearest(unit_rows(model.transform(X)), unit_rows(model.transform(X_train)))


some = np.unique(np.linspace(0, len(split.y_test) - 1, 10, dtype=int))
neighbours = nearest_training_samples(model, split.X_train, split.X_test[some])
print("True labels:       ", *split.y_test[some])
print("Neighbours' labels:", *split.y_train[neighbours])

# %% tags=["hide-input"]
if trial.split.dataset.image_shape is not None:
    part = trial.split
    shown = np.unique(np.linspace(0, len(part.y_test) - 1, 10, dtype=int))
    found = nearest_training_samples(trial.model, part.X_train, part.X_test[shown])
    agreeing = np.sum(part.y_test[shown] == part.y_train[found])
    with figure(
        "nearest-neighbours",
        caption="Some test images (top), and the training image whose scores are nearest to each "
        f"(bottom). The labels agree in {agreeing} of the {len(shown)} pairs. Neighbours have "
        "similar scores, and need not look alike.",
        alt=f"Two rows of labelled images. In {agreeing} columns both have the same label.",
    ):
        pairs = np.vstack([part.X_test[shown], part.X_train[found]])
        names = np.concatenate([part.y_test[shown], part.y_train[found]])
        plots.images.show_images(
            pairs, trial.split.dataset.image_shape, titles=names, columns=len(shown)
        )

# %% [markdown]
# `model.predict` applies this rule. (With two classes, or a $W$ of rank 1, all the scores point in
# one of just two directions, so it uses the largest score instead.)
#
# The paper's equation 23 defines accuracy as the share of the confusion matrix (chapter 2) that
# lies on its diagonal, which is simply the share of test samples that are classified correctly.
#
# An accuracy means little without something to compare it with. Our first iteration is ridge
# regression, so stopping there shows what the other 29 add. Ridge regression has no $\lambda_3$ to
# restrain its weights, so to be fair we also try it with ten times the $\lambda_1$. Finally, the
# nearest-neighbour rule on the raw features shows what we gain by learning $W$ at all.

# %%
part, (l1, l2, l3) = trial.split, (trial.model.lambda1, trial.model.lambda2, trial.model.lambda3)
rivals = {
    "LRSR-eLSR, by the largest score": LRSReLSR(l1, l2, l3, rule="argmax", unit_norm=True),
    "Ridge regression (iteration 1)": LRSReLSR(l1, l2, l3, max_iter=1, unit_norm=True),
    "Ridge regression, with 10 × λ₁": LRSReLSR(10 * l1, l2, l3, max_iter=1, unit_norm=True),
}
accuracies = {"LRSR-eLSR": trial.model.score(part.X_test, part.y_test)}
for name, rival in rivals.items():
    accuracies[name] = rival.fit(part.X_train, part.y_train).score(part.X_test, part.y_test)
guesses = part.y_train[nearest(unit_rows(part.X_test), unit_rows(part.X_train))]
accuracies["Nearest neighbour, with no W"] = np.mean(guesses == part.y_test)
tested = SimpleNamespace(trial=trial, accuracies=pd.Series(accuracies))

# %% tags=["hide-input"]
show_table(tested.accuracies.map("{:.1%}".format).to_frame("Test accuracy"))
ours, _, ridge, stronger, raw = tested.accuracies
aside = f" ({stronger:.1%} with ten times the penalty)" if tested.trial.problem.lambda1 else ""
finding(
    f"Trained on {len(tested.trial.split.y_train):,} samples of {tested.trial.name} with "
    f"{tested.trial.settings}, LRSR-eLSR classifies {ours:.1%} of the test samples correctly after "
    f"30 iterations of ADMM. The ridge regression that it starts from reaches {ridge:.1%}{aside}, "
    f"and the nearest neighbour on the raw features {raw:.1%}. This is one split, with nothing "
    "tuned.",
    admm_test_accuracy=ours,
    admm_first_round_test_accuracy=ridge,
    nearest_neighbour_test_accuracy=raw,
)

# %% [markdown]
# One split at one setting is an illustration, not a verdict. Chapter 7 tunes every method and
# repeats the comparison on many splits.
#
# ## Summary
#
# - LRSR-eLSR is ridge regression with learnt targets, a sparse noise matrix, and a nuclear norm
#   that stands in for the rank of $W$.
# - A proximal operator stays near its input while reducing a penalty. For our three norms, it
#   soft-thresholds the entries, the rows or the singular values.
# - ADMM gives an awkward term its own copy of the unknown. It ties the copies together with a dual
#   variable and a quadratic penalty, and updates each in turn.
#
# | Step | Finds | By |
# |---|---|---|
# | 1 | The weights $W$ | Ridge regression onto $H + E$, with a pull towards $AB$ |
# | 2 | The noise $E$ | Shortening each row of the residual by $\lambda_2$ |
# | 3 and 4 | The factors $A$ and $B$ | Two small ridge regressions, which lower singular values |
# | 5 | The targets $H$ | Projection onto the targets that have the margin |
# | 6 | The dual variable $C$ | Adding $\mu$ times the primal residual |
#
# We have checked that each step solves its own small problem. We have *not* shown that together
# they solve the whole problem. That is the subject of chapter 6.
#
# ## Exercises
#
# Write the six steps, and then join them into a solver. Work from the equations, using only NumPy.
# The checks use the original feature axes, so $XX^\top$ is not diagonal and you need no rotation.
#
# ### Exercise 5.1: the weights
#
# Write step 1, the paper's equation 15, and return the new $W$.


# %% tags=["exercise"]
def my_W(
    X: ndarray,
    H: ndarray,
    E: ndarray,
    A: ndarray,
    B: ndarray,
    C: ndarray,
    lambda1: float,
    mu: float,
) -> ndarray:
    # Your code here.
    ...


check("5.1", my_W)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Build the two brackets separately. The first is $c \times d$ and the second is $d \times d$. You
# may use `np.linalg.inv` or `np.linalg.solve`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_W(X, H, E, A, B, C, lambda1, mu):
#     right_side = (H + E) @ X.T + mu * A @ B - C
#     matrix = X @ X.T + (lambda1 + mu) * np.eye(len(X))
#     return np.linalg.solve(matrix, right_side.T).T
#
#
# check("5.1", my_W)
# ```
#
# </details>
#
# ### Exercise 5.2: the noise
#
# Write step 2, the paper's equation 16, and return the new $E$. It should also work when a row of
# the residual is all zeros.


# %% tags=["exercise"]
def my_E(W: ndarray, X: ndarray, H: ndarray, lambda2: float) -> ndarray:
    # Your code here.
    ...


check("5.2", my_E)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `np.linalg.norm(R, axis=1, keepdims=True)` gives the rows' lengths as a column, which you can
# multiply with `R`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# Raising each length to at least $\lambda_2$ makes the factor zero for a short row, and also avoids
# dividing by zero.
#
# ```python
# def my_E(W, X, H, lambda2):
#     R = W @ X - H
#     lengths = np.linalg.norm(R, axis=1, keepdims=True)
#     return (1 - lambda2 / np.maximum(lengths, lambda2)) * R
#
#
# check("5.2", my_E)
# ```
#
# </details>
#
# ### Exercise 5.3: the left factor
#
# Write step 3, the paper's equation 17, and return the new $A$.


# %% tags=["exercise"]
def my_A(W: ndarray, B: ndarray, C: ndarray, lambda3: float, mu: float) -> ndarray:
    # Your code here.
    ...


check("5.3", my_A)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The identity matrix is $r \times r$, and $r$ is the number of rows of $B$.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_A(W, B, C, lambda3, mu):
#     matrix = lambda3 * np.eye(len(B)) + mu * B @ B.T
#     return (C + mu * W) @ B.T @ np.linalg.inv(matrix)
#
#
# check("5.3", my_A)
# ```
#
# </details>
#
# ### Exercise 5.4: the right factor
#
# Write step 4, the paper's equation 18, and return the new $B$.


# %% tags=["exercise"]
def my_B(W: ndarray, A: ndarray, C: ndarray, lambda3: float, mu: float) -> ndarray:
    # Your code here.
    ...


check("5.4", my_B)

# %% [markdown]
# <details><summary>Hint</summary>
#
# This time the inverse is on the left, and $r$ is the number of columns of $A$.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_B(W, A, C, lambda3, mu):
#     matrix = lambda3 * np.eye(A.shape[1]) + mu * A.T @ A
#     return np.linalg.solve(matrix, A.T @ (C + mu * W))
#
#
# check("5.4", my_B)
# ```
#
# </details>
#
# ### Exercise 5.5: the targets
#
# Write step 5, the paper's equation 21, and return the new $H$. `y[j]` is the true class of column
# `j`. A loop over the columns is fine.


# %% tags=["exercise"]
def my_H(W: ndarray, X: ndarray, E: ndarray, y: ndarray) -> ndarray:
    # Your code here.
    ...


check("5.5", my_H)

# %% [markdown]
# <details><summary>Hint</summary>
#
# For each column, sort the rivals' shortfalls from largest to smallest. `np.cumsum` then gives all
# the numerators of equation (4.7) at once. Remember that $\Delta$ is never negative.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_H(W, X, E, y):
#     S = W @ X - E
#     H = np.empty_like(S)
#     for j, s in enumerate(S.T):
#         v = np.sort(np.delete(s, y[j]) + 1 - s[y[j]])[::-1]
#         rise = max(0, np.max(np.cumsum(v) / np.arange(2, len(s) + 1)))
#         H[:, j] = np.minimum(s, s[y[j]] + rise - 1)
#         H[y[j], j] = s[y[j]] + rise
#     return H
#
#
# check("5.5", my_H)
# ```
#
# </details>
#
# ### Exercise 5.6: the dual variable
#
# Write step 6, the paper's equation 22. Return the new $C$ and the new $\mu$.


# %% tags=["exercise"]
def my_C(
    W: ndarray, A: ndarray, B: ndarray, C: ndarray, mu: float, rho: float, mu_max: float
) -> tuple:
    # Your code here.
    ...


check("5.6", my_C)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The update of $C$ uses the value of $\mu$ from before it grows.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_C(W, A, B, C, mu, rho, mu_max):
#     return C + mu * (W - A @ B), min(rho * mu, mu_max)
#
#
# check("5.6", my_C)
# ```
#
# </details>
#
# ### Exercise 5.7: the whole solver
#
# Join your six functions. Start from the given $A$ and $B$, with $H = Y$, $E = 0$, $C = 0$ and
# $\mu = 1$. Use $\rho = 1.1$ and $\mu_{\max} = 10^8$. Return $W$ after the given number of
# iterations.


# %% tags=["exercise"]
def my_solver(
    X: ndarray,
    y: ndarray,
    A: ndarray,
    B: ndarray,
    lambda1: float,
    lambda2: float,
    lambda3: float,
    iterations: int,
) -> ndarray:
    # Your code here.
    ...


check("5.7", my_solver)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `prox.one_hot(y)` gives $Y$. $E$ has the shape of $H$, and $C$ has the shape of $AB$. Each step
# uses the newest value of every other matrix.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_solver(X, y, A, B, lambda1, lambda2, lambda3, iterations):
#     H = prox.one_hot(y)
#     E, C, mu = np.zeros_like(H), np.zeros_like(A @ B), 1.0
#     for _ in range(iterations):
#         W = my_W(X, H, E, A, B, C, lambda1, mu)
#         E = my_E(W, X, H, lambda2)
#         A = my_A(W, B, C, lambda3, mu)
#         B = my_B(W, A, C, lambda3, mu)
#         H = my_H(W, X, E, y)
#         C, mu = my_C(W, A, B, C, mu, 1.1, 1e8)
#     return W
#
#
# check("5.7", my_solver)
# ```
#
# </details>
#
# ## Check your understanding
#
# **1.** Why does an ℓ₁ penalty give exact zeros, while a squared penalty does not?
#
# <details><summary>Answer</summary>
#
# The ℓ₁ penalty pulls towards zero with the same force however small the value is, so it can hold a
# value at zero. The pull of a square fades as the value shrinks.
#
# </details>
#
# **2.** What would go wrong if we kept the spring but never updated $C$?
#
# <details><summary>Answer</summary>
#
# A spring pulls only while it is stretched, so $W$ and $AB$ would come to rest apart. We would
# solve a different problem.
#
# </details>
#
# **3.** You raise $\lambda_2$ from 10 to 100, and $W$ does not change at all. Why?
#
# <details><summary>Answer</summary>
#
# No row of the residual was longer than 10, so $E$ was zero already. A higher price for something
# that is not used changes nothing.
#
# </details>
#
# **4.** Step 6 raises the augmented Lagrangian. Is that a fault?
#
# <details><summary>Answer</summary>
#
# No. ADMM seeks a saddle point: the primal variables lower $L$, and the dual variable raises it for
# as long as the constraint is broken.
#
# </details>
