# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 5. ADMM, step by step
#
# LRSR-eLSR (*low-rank sparse representation based elastic least squares regression*) learns its
# weights, its targets and its noise all at once. No formula gives the three together. But hold
# everything else still, and each one has a formula that fits on a line. The *alternating direction
# method of multipliers*, ADMM, turns that observation into a solver. By the end of this notebook
# you will have derived each of its six steps, run it on numbers small enough to read, and checked
# it.
#
# **The route**
#
# 1. *A warm-up*: the whole idea of ADMM, with two weights.
# 2. *The model*: its objective, term by term.
# 3. *Making it solvable*: from rank to nuclear norm to factors, and the augmented Lagrangian.
# 4. *The six steps*, one at a time, on a tiny problem.
# 5. *The whole loop*, on real data.
# 6. *From scores to labels*, by the nearest neighbour.
#
# > **These equations are rebuilt.** The method is that of Wu Jigang, Li Miaojun and Zhao Shuping,
# > *Journal of Zhengzhou University (Engineering Science)* 44(6):25–32, 2023. Our copy of the paper
# > has its prose, but none of its equations, tables or figures. We worked out every formula from
# > that prose. A label such as (9) says which of the paper's equations a formula stands for, and
# > the printed one may differ. Every result here is our own, and section 5 lists the choices that
# > we had to make.

# %% tags=["parameters"]
data = "digits"  # a named data set, or the path of your own
features = None  # in your own file, the variable that holds the samples
labels = None  # in your own file, the variable or column that holds the labels
resize = None  # for your own images, a size such as 32 or "28x23"
max_gb = 4.0  # refuse data larger than this
seed = 0  # chooses the training samples
per_class = 40  # training samples a class
lambda1 = 0.1  # the penalty on large weights
lambda2 = 10.0  # the penalty on noise; inf allows none
lambda3 = 0.1  # the penalty on rank

# %%
from collections.abc import Callable
from itertools import islice

import numpy as np
import pandas as pd
from numpy.linalg import norm
from scipy.optimize import minimize

from elsr import LRSReLSR
from elsr.core import admm, prox
from elsr.core.certificate import Problem
from elsr.core.neighbours import nearest, unit_rows
from elsr.datasets import load_for_comparison
from elsr.datasets.small_split import small_split
from elsr.models.factorisations import eigenbasis
from elsr.plots import admm as plots
from elsr.plots.images import show_confusion, show_images
from elsr.plots.style import use_style
from elsr.tutorial.display import as_text, finding, say, show_source, show_table

use_style()
np.set_printoptions(precision=3, suppress=True)

# %% [markdown]
# ## 1. A warm-up with two weights
#
# Take a row $w$ of two weights, and three samples as the columns of $X$. We want the scores $wX$ to
# fit the targets $t$. We also want needless weights to be exactly zero, so we charge $w$ the sum of
# its absolute values, $\|w\|_1$:
#
# $$\text{minimise} \quad \frac{1}{2}\|wX - t\|^2 + \|w\|_1$$
#
# Either term alone is easy. The first is least squares, which is a linear solve. The second treats
# each weight on its own. Together they are awkward: the first ties the weights to each other, and
# the second has a corner at zero, where we cannot set a derivative to zero.
#
# ADMM's first move looks like a step backwards. **Give each term its own copy of the unknown**, and
# demand that the copies agree:
#
# $$\text{minimise} \quad \frac{1}{2}\|wX - t\|^2 + \|q\|_1 \quad \text{subject to} \quad w = q$$
#
# Then let the copies take turns, and enforce the demand softly, in two ways:
#
# - **A spring** of stiffness $\mu$ joins them. It costs $\frac{\mu}{2}\|w - q\|^2$.
# - **A price** $C$, called the *multiplier*, is charged on each unit by which $w$ exceeds $q$. It
#   costs $\langle C, w - q \rangle$, where the brackets mean "multiply entry by entry, and add up".
#
# The total is the *augmented Lagrangian*:
#
# $$L = \frac{1}{2}\|wX - t\|^2 + \|q\|_1 + \langle C, w - q \rangle + \frac{\mu}{2}\|w - q\|^2$$
#
# A round of ADMM has three steps.
#
# 1. Minimise $L$ over $w$. The corner belongs to $q$ now, so we can set the gradient
#    $(wX - t)X^\top + C + \mu(w - q)$ to zero, and solve.
# 2. Minimise $L$ over $q$. The data belong to $w$, so each entry is on its own. Spring and
#    price alone would put it at $w + C/\mu$. The penalty pulls towards zero with a steady force of
#    1, which moves it by $1/\mu$, or as far as zero if that is nearer. This is `shrink_entries`.
# 3. Where $w$ still exceeds $q$, raise the price, and where it falls short, lower it: add
#    $\mu(w - q)$ to $C$.


# %%
def warm_up(use_price: bool, mu: float = 2.0, rounds: int = 40) -> tuple[np.ndarray, np.ndarray]:
    X, t = np.array([[1, 0, 1], [0, 1, 1]]), np.array([3, -0.5, 2])
    q, C, path = np.zeros(2), np.zeros(2), []
    for _ in range(rounds):
        w = np.linalg.solve(X @ X.T + mu * np.eye(2), t @ X.T + mu * q - C)
        q = prox.shrink_entries(w + C / mu, 1 / mu)
        if use_price:
            C = C + mu * (w - q)
        path.append((w, q))
    return np.array(path), C


# %% [markdown]
# These numbers were chosen to have the answer (2, 0). There the fit's gradient is (−1, 0.5).
# The penalty's slope of 1 cancels the first entry, and the second is too weak to pull its weight
# out of the corner. Let us run the method twice: with the spring alone, and with the price too.

# %%
spring_path, _ = warm_up(use_price=False)
admm_path, price = warm_up(use_price=True)
assert np.allclose(admm_path[-1], [2, 0], atol=1e-4)
plots.show_warm_up({"The spring alone": spring_path, "Spring and price: ADMM": admm_path}, (2, 0))
price

# %% [markdown]
# Grey lines join the two copies in each round. On the left they come to rest *apart*, because a
# spring pulls only while it is stretched. On the right, the price keeps growing for as long as
# there is any stretch, until it does all the pulling and the spring goes slack. Its final value,
# printed under the figure, is exactly the force that cancels the fit's gradient.
#
# That is all of ADMM: **split, take turns, and update the price.** The rest of this notebook does
# the same with matrices.
#
# ## 2. The model
#
# As in the paper, samples are *columns*. $X$ holds $n$ samples with $d$ features each, there are
# $c$ classes, and $WX$ holds a score for every class and sample. Plain least squares asks those
# scores to equal the 0/1 matrix $Y$ of the labels:
#
# $$\min_W \quad \frac{1}{2}\|WX - Y\|^2 + \frac{\lambda_1}{2}\|W\|^2 \qquad (4)$$
#
# The paper finds three faults in this, and offers a remedy for each.
#
# - *The targets are rigid.* A score of 3 for the right class is punished as an error. So learn the
#   targets $H$, as ReLSR (5) did in notebook 4, and ask only for a **margin**: in each column, the
#   true class must lead every other by at least 1.
# - *Squares are sensitive to noise.* One large error can outweigh all the rest. So let a matrix $E$
#   take over large errors, at a cost that grows only in proportion. With $H$, that makes (7).
# - *Nothing uses the correlation between samples.* So ask for a $W$ of low rank, which makes the
#   classes share a few patterns of features. That makes (8).
#
# The number that we skipped, (6), is LIS_StLSR: an earlier method that also learns its targets.

# %%
plots.show_model()

# %% [markdown]
# Read the top row as "the scores are the targets plus noise", and the bottom row as "the weights
# are mixed from $r$ shared patterns". Section 3 explains that row, and why the rank in (8) gives way
# to the norm $\|W\|_*$. The result is the objective that we shall minimise, over $W$, $E$, and all
# $H$ that have the margin:
#
# $$\frac{1}{2}\|WX - H - E\|^2 + \frac{\lambda_1}{2}\|W\|^2 + \lambda_2\|E\|_{2,1} + \lambda_3\|W\|_* \qquad (9)$$
#
# It uses three norms, which the paper defines in (1–3).
#
# | Term | Its norm | What it asks for | With a larger λ |
# |---|---|---|---|
# | Misfit | Frobenius: the root of the sum of squared entries | Scores near the targets, noise aside | |
# | $\lambda_1$ | Frobenius | Small weights | Every weight shrinks |
# | $\lambda_2$ | $\ell_{2,1}$: the sum of the rows' lengths | Noise in few rows | Whole rows of $E$ vanish |
# | $\lambda_3$ | Nuclear: the sum of the singular values | Low rank | Whole directions of $W$ vanish |
#
# The last two are the warm-up's $\|w\|_1$ in disguise. Each adds up some sizes *without squaring
# them*, so each has a corner at zero, and things that fall into the corner stay at exactly zero.
#
# ## 3. Making it solvable
#
# ### From rank to nuclear norm
#
# The rank *counts* the singular values that are not zero. A count is useless as a guide: shrink a
# singular value from 1 to 0.001 and the rank does not notice. The nuclear norm *adds* them instead.
# It rewards every step towards zero, and it is convex, so that (9) has no false minima.
#
# ### From nuclear norm to factors
#
# The nuclear norm seems to call for a singular value decomposition (SVD) in every round. The paper
# avoids that with an identity:
#
# $$\|W\|_* = \min_{AB = W} \quad \frac{1}{2}\left(\|A\|^2 + \|B\|^2\right)$$
#
# For a 1×1 matrix, this is the familiar $|ab| \le \frac{1}{2}(a^2 + b^2)$, with equality when the
# two factors are the same size.

# %%
plots.show_rank_surrogates()

# %% [markdown]
# On the left, the rank is flat wherever it does not jump, while the nuclear norm always slopes
# towards zero. On the right, the cheapest pair of factors costs exactly $|w|$.
#
# The proof for matrices is hardly longer. Write the SVD as $W = U \Sigma V^\top$. For any factors,
#
# $$\|W\|_* = \mathrm{trace}(U^\top A B V) \le \|U^\top A\| \, \|BV\| \le \|A\| \, \|B\| \le \frac{1}{2}\left(\|A\|^2 + \|B\|^2\right)$$
#
# The first inequality is Cauchy–Schwarz, the second says that a projection lengthens nothing, and
# the third is the 1×1 case. Sharing the singular values evenly, as $A = U\Sigma^{1/2}$ and
# $B = \Sigma^{1/2} V^\top$, makes all three exact. Let us try it, along with a thousand other ways
# to factor the same matrix:

# %%
random = np.random.RandomState(0)
example = random.normal(size=(3, 5))
U, sigma, Vt = np.linalg.svd(example, full_matrices=False)
A, B = U * np.sqrt(sigma), np.sqrt(sigma)[:, None] * Vt
others = [(A @ M, np.linalg.solve(M, B)) for M in random.normal(size=(1000, 3, 3))]
costs = [(norm(a) ** 2 + norm(b) ** 2) / 2 for a, b in [(A, B), *others]]
assert np.isclose(costs[0], sigma.sum()) and min(costs[1:]) > costs[0]
print(f"The nuclear norm is {sigma.sum():.3f}.")
print(f"The even factors cost {costs[0]:.3f}, and the best of the others {min(costs[1:]):.3f}.")

# %% [markdown]
# So we may charge two plain sums of squares in place of the nuclear norm, if we add the constraint
# $W = AB$. Here $A$ is $c \times r$ and $B$ is $r \times d$, and nothing is lost as long as $r$ is
# at least the rank of the best $W$.
#
# $$\frac{1}{2}\|WX - H - E\|^2 + \frac{\lambda_1}{2}\|W\|^2 + \lambda_2\|E\|_{2,1} + \frac{\lambda_3}{2}\left(\|A\|^2 + \|B\|^2\right) \qquad (10, 11)$$
#
# ### The augmented Lagrangian
#
# This is the warm-up again, with $AB$ as the copy $q$. Call the expression above $F$, and add a
# price and a spring:
#
# $$L = F + \langle C, W - AB \rangle + \frac{\mu}{2}\|W - AB\|^2 \qquad (12)$$
#
# Steps 1 to 5 each minimise $L$ over one of $W$, $E$, $A$, $B$ and $H$, and step 6 updates the
# price. We have given something up on the way. The classical proof that ADMM converges is for two
# convex blocks. We have five blocks, and the product $AB$ is not convex. Whether these steps reach
# the optimum of (9) is therefore a real question, which notebook 6 takes up.
#
# ## 4. The six steps
#
# We shall follow one round on a tiny problem: three classes, five features and nine samples. It
# ignores the parameters above, so that every step has something to do. (`eigenbasis` turns the
# feature axes, for a reason that step 1 will give.)

# %%
y = np.repeat([0, 1, 2], 3)
raw_X = np.random.RandomState(2).normal(scale=0.5, size=(5, 9))
raw_X[:3] += prox.one_hot(y)  # feature k hints at class k
basis = eigenbasis(raw_X)
X = basis.X
tiny = Problem(X, basis.eigenvalues, y, lambda1=0.5, lambda2=1.0, lambda3=0.7)

# %% [markdown]
# A first round starts with $E$ and $C$ at zero, which would hide any mistake in their signs. So we
# let the library run that one, and do the *second* by hand. `s0` is the state that we start from:
# a named tuple of the six matrices and $\mu$. Step 1 will turn it into `s1`, and so on up to `s6`.

# %%
s0, library_s6 = islice(admm.rounds(tiny, mu=1.0), 2)
{name: getattr(s0, name).shape for name in "WEABHC"}

# %% [markdown]
# A derivation can go wrong, so we want a judge that knows nothing of ours. Here is (12), typed in
# just as it stands:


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


# %% [markdown]
# The judge is SciPy's general minimiser. It starts from a matrix's old value and feels its way
# downhill, with the other matrices held still. `check` stops the notebook unless it arrives where
# our formula did.


# %%
def check(
    before: admm.Round,
    name: str,
    answer: np.ndarray,
    cost: Callable = lagrangian,
    constraints: object = (),
) -> None:
    def cost_of(entries: np.ndarray) -> float:
        return cost(before._replace(**{name: entries.reshape(answer.shape)}))

    start, options = getattr(before, name).ravel(), {"ftol": 1e-13, "maxiter": 500}
    found = minimize(cost_of, start, method="SLSQP", constraints=constraints, options=options)
    distance = np.abs(found.x - answer.ravel()).max()
    assert distance < 1e-3, f"SciPy finds another {name}: an entry differs by {distance:.2f}."
    print(f"SciPy finds the same {name}: all {answer.size} entries agree to within 0.001.")


# %% [markdown]
# ### Step 1: the weights W
#
# *Fit the current targets, without straying far from the low-rank copy.* The terms of $L$ that
# contain $W$ are all smooth:
#
# $$\frac{1}{2}\|WX - (H + E)\|^2 + \frac{\lambda_1}{2}\|W\|^2 + \langle C, W \rangle + \frac{\mu}{2}\|W - AB\|^2 \qquad (13)$$
#
# Matrices differentiate much as numbers do: $\frac{1}{2}\|W\|^2$ gives $W$, $\langle C, W \rangle$
# gives $C$, and the chain rule turns an inner factor $X$ into an outer $X^\top$. Set the sum of the
# four gradients to zero:
#
# $$(WX - H - E)X^\top + \lambda_1 W + C + \mu(W - AB) = 0 \qquad (14)$$
#
# Gather the terms in $W$ on one side:
#
# $$W = \left((H + E)X^\top + \mu AB - C\right)\left(XX^\top + (\lambda_1 + \mu)I\right)^{-1} \qquad (15)$$
#
# This is ridge regression onto $H + E$, with an extra pull towards $AB$.
#
# The matrix to invert is $d \times d$, and it changes whenever $\mu$ does. Inverting it in every
# round is the source of the $d^3$ in the paper's count of operations, and it is not needed. Turn
# the feature axes, *once*, to the eigenvectors of $XX^\top$. Turning $X$ and $W$ together changes
# no score and no norm, so the problem is the same. But $XX^\top$ is now diagonal, and the inverse
# is a division. `basis.restore` turns the answer back at the end.

# %%
show_source(admm.update_W)

# %%
W = admm.update_W(X, tiny.eigenvalues, s0.H, s0.E, s0.A @ s0.B, s0.C, tiny.lambda1, s0.mu)
s1 = s0._replace(W=W)
plots.show_change("W", s0.W, s1.W, rows="class", columns="feature")
check(s0, "W", s1.W)

# %% [markdown]
# Red is positive and blue negative. The change has mostly the opposite colour to $W$: the price and
# the spring are pulling the weights in, towards a smaller $AB$.
#
# A check is worth something only if it can fail. Let us make the classic slip, and give $C$ the
# wrong sign:

# %%
slip = admm.update_W(X, tiny.eigenvalues, s0.H, s0.E, s0.A @ s0.B, -s0.C, tiny.lambda1, s0.mu)
try:
    check(s0, "W", slip)
except AssertionError as error:
    print("Caught.", error)

# %% [markdown]
# ### Step 2: the noise E
#
# *Write off the part of the error that is too large to be worth fitting.* With the residual
# $R = WX - H$, the terms that contain $E$ are
#
# $$\frac{1}{2}\|R - E\|^2 + \lambda_2\|E\|_{2,1}$$
#
# Both are sums over rows, so take one row $u$ of $R$, and its row $e$ of $E$. The penalty sees only
# the length of $e$, and among all rows of a given length, the nearest to $u$ points along $u$. That
# leaves one number to choose, the length $\ell \ge 0$:
#
# $$\frac{1}{2}(\|u\| - \ell)^2 + \lambda_2 \ell$$
#
# This parabola is lowest at $\ell = \|u\| - \lambda_2$. If that is negative, the best we can do is
# zero. So each row is *shortened by* $\lambda_2$:
#
# $$e = \max\left(1 - \frac{\lambda_2}{\|u\|},\ 0\right) u \qquad (16)$$

# %%
show_source(admm.update_E, prox.shrink_rows, prox.shrinkage)

# %%
s2 = s1._replace(E=admm.update_E(s1.W @ X, s1.H, tiny.lambda2))
plots.show_noise_step(s1.W @ X - s1.H, s1.E, s2.E, tiny.lambda2)
check(s1, "E", s2.E)

# %% [markdown]
# Only what rises above the dashed line goes to $E$, and a row that stays below it gets exact zeros.
# No row of the misfit is now longer than $\lambda_2$, which limits how hard any row can pull on
# $W$. That is the robustness that the paper is after.
#
# Two things follow. If $\lambda_2$ is above every bar, $E$ is zero and plays no part. And a row of
# $E$ belongs to a *class*. So, as we read the paper, $E$ excuses a class that is hard to fit, and
# cannot single out one spoilt sample. Notebook 8 tests whether it helps with corrupted data.
#
# ### Step 3: the left factor A
#
# *Bring the copy towards the weights, as cheaply as possible.* It helps to merge the price into the
# spring first, by completing the square:
#
# $$\langle C, W - AB \rangle + \frac{\mu}{2}\|W - AB\|^2 = \frac{\mu}{2}\|T - AB\|^2 - \frac{\|C\|^2}{2\mu} \quad \text{where} \quad T = W + \frac{C}{\mu}$$
#
# So the price just moves the point that $AB$ aims at, from $W$ to $T$. The terms that contain $A$
# are then
#
# $$\frac{\mu}{2}\|AB - T\|^2 + \frac{\lambda_3}{2}\|A\|^2$$
#
# This is ridge regression again, with $B$ as the data and $T$ as the targets. Set the gradient
# $\mu(AB - T)B^\top + \lambda_3 A$ to zero, and write $\mu T$ as $C + \mu W$:
#
# $$A = (C + \mu W)B^\top\left(\lambda_3 I + \mu BB^\top\right)^{-1} \qquad (17)$$
#
# The system is only $r \times r$, so solving it in every round costs little.

# %%
show_source(admm.update_A)

# %%
s3 = s2._replace(A=admm.update_A(s2.W, s2.B, s2.C, tiny.lambda3, s2.mu))
plots.show_change("A", s2.A, s3.A, rows="class", columns="pattern")
check(s2, "A", s3.A)

# %% [markdown]
# Row $k$ of $A$ is the recipe for class $k$: how much it takes of each shared pattern. This step
# has adjusted the recipes to the patterns as they stand.
#
# ### Step 4: the right factor B
#
# *Now adjust the patterns to the new recipes.* This is the mirror image of step 3. The terms that
# contain $B$ are
#
# $$\frac{\mu}{2}\|AB - T\|^2 + \frac{\lambda_3}{2}\|B\|^2$$
#
# and their gradient, $\mu A^\top(AB - T) + \lambda_3 B$, is zero at
#
# $$B = \left(\lambda_3 I + \mu A^\top A\right)^{-1} A^\top (C + \mu W) \qquad (18)$$

# %%
show_source(admm.update_B)

# %%
s4 = s3._replace(B=admm.update_B(s3.W, s3.A, s3.C, tiny.lambda3, s3.mu))
plots.show_change("B", s3.B, s4.B, rows="pattern", columns="feature")
check(s3, "B", s4.B)

# %% [markdown]
# Each row of $B$ is one pattern of features. The first two have grown, and the third is fading. Is
# that the low rank at work? To see, hold everything else still and repeat just these two steps:

# %%
A, B, products = s2.A, s2.B, []
for _ in range(15):
    products.append(A @ B)
    A = admm.update_A(s2.W, B, s2.C, tiny.lambda3, s2.mu)
    B = admm.update_B(s2.W, A, s2.C, tiny.lambda3, s2.mu)
T, threshold = s2.W + s2.C / s2.mu, tiny.lambda3 / s2.mu
assert np.allclose(A @ B, prox.shrink_singular_values(T, threshold), atol=1e-3)
plots.show_factor_steps(T, products, threshold)

# %% [markdown]
# $AB$ settles on $T$ with **every singular value lowered by** $\lambda_3/\mu$, and one that cannot
# afford that dies away. So steps 3 and 4 do to singular values what step 2 did to rows, and the
# warm-up to entries, without ever computing an SVD. The algorithm takes just one such pair of steps
# in a round.
#
# Notice also that $B = 0$ gives $A = 0$, which gives $B = 0$ again. Factors that start at zero stay
# there for ever, so they must start somewhere else.
#
# ### Step 5: the targets H
#
# *Move the targets as near to the scores as the margin allows.* Only the misfit contains $H$. With
# the cleaned scores $S = WX - E$, we must minimise
#
# $$\frac{1}{2}\|S - H\|^2 \qquad (19)$$
#
# This time the columns are independent. Take one column $s$, whose true class is $k$. Each rival
# $i$ has a *shortfall* from the margin:
#
# $$v_i = s_i + 1 - s_k \qquad (20)$$
#
# Suppose that we raise the true class by $\Delta$. A rival whose shortfall is at most $\Delta$ can
# stay where it is. Any other must come down by $v_i - \Delta$. So the cost depends on one number:
#
# $$\frac{1}{2}\Delta^2 + \frac{1}{2}\sum_{i \ne k} \max(v_i - \Delta, 0)^2$$
#
# Its derivative is zero when $\Delta = \sum_{i \ne k} \max(v_i - \Delta, 0)$. In words, **the true
# class rises by as much as its rivals fall in total.** Sort the shortfalls, largest first. If the
# first $m$ rivals are the ones that move, the balance reads
# $\Delta = (v_1 + \dots + v_m) - m\Delta$. A wrong $m$ either leaves out a positive term or takes
# in a negative one, so it can only give too small a $\Delta$. The right $m$ is therefore the one
# that gives the largest ($m = 0$, for a column that has its margin already, gives zero):
#
# $$\Delta = \max_m \frac{v_1 + \dots + v_m}{m + 1}, \qquad h_k = s_k + \Delta, \qquad h_i = \min(s_i,\ h_k - 1) \qquad (21)$$

# %%
show_source(admm.update_H, prox.retarget)

# %% [markdown]
# Try one column by hand: the scores (1, 0.9, 0.6, −1), with the first class true. The shortfalls
# are 0.9, 0.6 and −1. The candidates for $\Delta$ are 0.9/2, 1.5/3 and 0.5/4, and the second wins.

# %%
column, first = np.array([[1.0], [0.9], [0.6], [-1.0]]), np.array([0])
prox.retarget(column, first).ravel()

# %% [markdown]
# The true class rose by 0.5, two rivals fell by 0.4 and 0.1, and the distant one was left alone.
# Now for the tiny problem, where SciPy has to be told about the margin too.


# %%
def slack(entries: np.ndarray) -> np.ndarray:
    """By how much each true class's lead over each rival exceeds 1."""
    H = entries.reshape(3, 9)
    return (H[y, np.arange(9)] - H - 1)[prox.one_hot(y) == 0]


s5 = s4._replace(H=admm.update_H(s4.W @ X, s4.E, y))
plots.show_target_step(s4.W @ X - s4.E, s4.H, s5.H, y)
check(s4, "H", s5.H, constraints={"type": "ineq", "fun": slack})

# %% [markdown]
# Each grey band is 1 tall. Starting from the scores (hollow), the true class is pushed up to the
# top of its band, and any rival inside the band is pushed down to the bottom. The bands sit at
# different heights: each sample gets the targets that suit it, where $Y$ gave all the same.
#
# **Another reading.** The paper's account of (20) names only two entries, the true class and the
# largest score. It may mean to move just that pair. The library offers this as
# `targets="top_rival"`, and notebook 7 compares the two. It does not solve (19). On our column, it
# leaves the third class less than 1 behind:

# %%
prox.retarget_top_rival(column, first).ravel()

# %% [markdown]
# ### Step 6: the price C and the stiffness μ
#
# *Charge more wherever the copies still disagree.* As in the warm-up, but now the spring also
# stiffens by a factor $\rho$, up to a limit:
#
# $$C \leftarrow C + \mu(W - AB), \qquad \mu \leftarrow \min(\rho\mu,\ \mu_{\max}) \qquad (22)$$
#
# Why add exactly $\mu(W - AB)$? Look back at (14). $W$ feels the price and the spring only through
# their sum, $C + \mu(W - AB)$, and so do $A$ and $B$. The update hands the spring's present force
# over to the price, so that the same pull can go on with no stretch.
#
# This step has a subproblem too, with the sign reversed: the price is the opponent, and wants $L$
# *large*. $L$ is linear in $C$, so the price would run off to infinity unless it paid for moving:
#
# $$\text{minimise} \quad -L + \frac{1}{2\mu}\|C - C_{\text{old}}\|^2$$
#
# The gradient is $-(W - AB) + (C - C_{\text{old}})/\mu$, and setting it to zero gives (22).

# %%
show_source(admm.update_multiplier)

# %%
C, mu = admm.update_multiplier(s5.W, s5.A @ s5.B, s5.C, s5.mu, rho=1.1, mu_max=1e8)
s6 = s5._replace(C=C, mu=mu)
plots.show_change("C", s5.C, s6.C, rows="class", columns="feature")
check(s5, "C", s6.C, cost=lambda s: -lagrangian(s) + norm(s.C - s5.C) ** 2 / (2 * s.mu))

# %% [markdown]
# The right-hand panel is $\mu(W - AB)$. It has much the same colours as $C$: the copies still
# disagree in the same places, so those prices go on rising. $C$ is a running total of all the
# disagreement so far.
#
# ### One round, in one picture
#
# Our six steps should add up to the library's second round. Each of the first five should have
# lowered $L$, and the sixth raised it.

# %%
assert all(np.allclose(getattr(s6, name), getattr(library_s6, name)) for name in "WEABHC")
values = [lagrangian(s) for s in (s0, s1, s2, s3, s4, s5, s6)]
assert list(np.sign(np.diff(values))) == [-1, -1, -1, -1, -1, +1]
plots.show_staircase(values)

# %% [markdown]
# Five steps down and one step up. ADMM is not simple descent. It looks for a *saddle point*, where
# the five matrices cannot lower $L$ and the price cannot raise it.
#
# ## 5. The whole loop
#
# The solver is those six calls, repeated.

# %%
show_source(admm.rounds, admm.starting_factors)

# %% [markdown]
# To make it run, we had to settle things that the paper's prose leaves open. **These choices are
# ours**, and what follows from them should not be blamed on the paper.
#
# | What | Our choice | Why |
# |---|---|---|
# | Constants | A factor ½ on every square | Tidy gradients; it only rescales the λs |
# | Inner size | $r = \min(c, d)$ | It rules out no $W$, and leaves the rank to $\lambda_3$ |
# | Start | $H = Y$ and $E = C = 0$, with $AB$ the solution of (4) | Zero factors never move |
# | Stiffness | $\mu = 0.001$, $\rho = 1.1$, $\mu_{\max} = 10^8$ | Customary for such methods; the paper calls $\rho$ and $\mu_{\max}$ only small and positive |
# | Step 5 | The exact projection | It minimises (19) |
# | Stopping | After 30 rounds | As for related methods; notebook 6 shows what it does |
# | Protocol | Samples of length 1, no bias, and labels by the nearest neighbour | As in the code that related methods' authors publish |
#
# Now for real data. Like the paper, we train on a few samples of each class.

# %%
dataset = load_for_comparison(data, features=features, labels=labels, resize=resize, max_gb=max_gb)
part = small_split(dataset, per_class, seed)
say(f"The data set is **{as_text(dataset.name)}**. {part.description}")

# %% [markdown]
# `LRSReLSR` is the loop as a scikit-learn classifier, so it takes a sample a *row*. It scales the
# samples, turns the axes, runs 30 rounds, and turns $W$ back.

# %%
model = LRSReLSR(lambda1, lambda2, lambda3).fit(part.X_train, part.y_train)
model.coef_.shape, model.n_iter_

# %% [markdown]
# We can do the same by hand, keep every round, and run on to see what would have come next.

# %%
turned = eigenbasis(unit_rows(part.X_train).T)
classes = np.searchsorted(model.classes_, part.y_train)
problem = Problem(turned.X, turned.eigenvalues, classes, lambda1, lambda2, lambda3)
history = list(islice(admm.rounds(problem), 120))
last = history[model.n_iter_ - 1]
assert np.allclose(turned.restore(last.W), model.coef_)
plots.show_history(history, stop=model.n_iter_)

# %%
say(
    f"The dotted line marks round 30. The objective is {history[0].objective:.4g} after one round, "
    f"{last.objective:.4g} after 30 and {history[-1].objective:.4g} after 120. Nothing obliges it "
    f"to fall in every round. At round 30, {last.E.any(axis=1).sum()} of the {len(last.E)} rows "
    f"of E are in use: the longest row of WX − H has length "
    f"{norm(last.W @ problem.X - last.H, axis=1).max():.2f}, against λ₂ = {lambda2:g}."
)

# %%
if lambda3 == 0:
    say("With λ₃ = 0 there are no factors and no spring, so AB and μ are drawn as zero.")
else:
    apart = last.residual / norm(last.W)
    say(
        f"The middle panel shows whether the copies agree. Steps 3 and 4 lower singular values by "
        f"λ₃/μ, which starts at {lambda3 / model.mu:g}, and the largest singular value of W starts "
        f"at {norm(history[0].W, 2):.1f}. Whenever the first is the larger, AB collapses, and can "
        f"grow back only after μ and the price have built up, often with an overshoot. At round "
        f"30, ‖W − AB‖ is {apart:.0%} of ‖W‖"
        + (": **we stop well before the copies agree.**" if apart > 0.1 else ".")
    )

# %% [markdown]
# Try changing one parameter. A `lambda2` below that longest row wakes $E$ up, and a larger
# `lambda3` keeps $AB$ collapsed for longer.
#
# ## 6. From scores to labels
#
# Each row of $W$ has one weight for each feature. For images, we can draw it as an image, with red
# pixels counting for the class and blue ones against it.

# %%
show_images(model.coef_[:10], dataset.image_shape, titles=model.classes_[:10], signed=True)

# %% [markdown]
# The obvious rule is to choose the class with the largest score. The custom for this family of
# methods, which we follow, is different. It treats the $c$ scores as a new, short description of
# the sample, and gives it the label of the *nearest training sample* in that description. The
# scores are scaled to length 1 first, so that only their direction counts.

# %%
train_scores = unit_rows(model.transform(part.X_train))
test_scores = unit_rows(model.transform(part.X_test))
neighbours = nearest(test_scores, train_scores)
shown = np.linspace(0, len(neighbours) - 1, 10).astype(int)
pairs = np.vstack([part.X_test[shown], part.X_train[neighbours[shown]]])
names = np.concatenate([part.y_test[shown], part.y_train[neighbours[shown]]])
show_images(pairs, dataset.image_shape, titles=names)

# %% [markdown]
# For images, the top row shows ten test samples, and the bottom row the training sample nearest to
# each. Where the two labels differ, the classifier is wrong. `model.predict` applies this rule.
# (With two classes, or a $W$ of rank 1, the scores have too few directions to point in, and it uses
# the largest score.)
#
# The confusion matrix counts each pair of true and predicted class. Accuracy, the paper's (23), is
# the share of the counts that lies on its diagonal.

# %%
predicted = model.predict(part.X_test)
show_confusion(part.y_test, predicted)

# %% [markdown]
# An accuracy means little without something to compare it with. With $\lambda_1 > 0$, our first
# round returns the solution of (4), so stopping there shows what the other 29 added. Ridge has no
# $\lambda_3$ to restrain it, so in fairness we also try it with ten times the $\lambda_1$. And the
# nearest neighbour on the features themselves shows what learning $W$ added at all.

# %%
ridges = [
    LRSReLSR(times * lambda1, lambda2, lambda3, max_iter=1).fit(part.X_train, part.y_train)
    for times in (1, 10)
]
guesses = {
    "30 rounds": predicted,
    "30 rounds, by the largest score": model.classes_[test_scores.argmax(axis=1)],
    "1 round: ridge regression": ridges[0].predict(part.X_test),
    "1 round, with ten times λ₁": ridges[1].predict(part.X_test),
    "No W: nearest neighbour": part.y_train[nearest(*map(unit_rows, (part.X_test, part.X_train)))],
}
accuracies = pd.Series({name: np.mean(guess == part.y_test) for name, guess in guesses.items()})
show_table(accuracies.map("{:.1%}".format).to_frame("Test accuracy"))

# %%
ours, _, ridge, stronger_ridge, plain = accuracies
aside = f" ({stronger_ridge:.1%} with ten times the penalty)" if lambda1 else ""
finding(
    f"Trained on {len(part.y_train):,} samples of {as_text(dataset.name)}, LRSR-eLSR labels "
    f"{ours:.1%} of the test samples correctly after 30 rounds of ADMM. The ridge regression that "
    f"it starts from scores {ridge:.1%}{aside}, and a plain nearest neighbour {plain:.1%}. This is "
    f"one split, with nothing tuned.",
    admm_test_accuracy=ours,
    admm_first_round_test_accuracy=ridge,
    nearest_neighbour_test_accuracy=plain,
)

# %% [markdown]
# One split at one setting is an illustration, not a verdict. Notebook 7 tunes every method and
# repeats the comparison.
#
# ## Recap
#
# ADMM gives an awkward term its own copy of the unknown, ties the copies with a spring and a price,
# and takes turns. For LRSR-eLSR the copy of $W$ is a product $AB$, whose sums of squares stand in
# for the nuclear norm, which stands in for the rank.
#
# | Step | Finds | By |
# |---|---|---|
# | 1 | The weights $W$ | Ridge regression onto $H + E$, pulled towards $AB$ |
# | 2 | The noise $E$ | Shortening each row of the residual by $\lambda_2$ |
# | 3 and 4 | The factors $A$ and $B$ | Two small ridge regressions, which work to lower singular values by $\lambda_3/\mu$ |
# | 5 | The targets $H$ | Raising the true class and lowering its rivals, until it leads by 1 |
# | 6 | The price $C$ | Adding the spring's force, $\mu(W - AB)$ |
#
# We have checked that every step solves its own subproblem. We have *not* shown that together they
# solve the whole problem. That is the subject of notebook 6.
#
# ## Exercises
#
# **1. Step 1 as written.** Code (15) with a real matrix inverse, on the tiny problem's unturned
# data `raw_X`, and check it against `s1.W`. `basis.restore` turns any matrix shaped like $W$ back
# to the original axes.
#
# <details><summary>Solution</summary>
#
# ```python
# AB, C = basis.restore(s0.A @ s0.B), basis.restore(s0.C)
# inverse = np.linalg.inv(raw_X @ raw_X.T + (tiny.lambda1 + s0.mu) * np.eye(5))
# W = ((s0.H + s0.E) @ raw_X.T + s0.mu * AB - C) @ inverse
# assert np.allclose(W, basis.restore(s1.W))
# ```
#
# </details>
#
# **2. Step 5 without sorting.** Solve the balance $\Delta = \sum_{i \ne k} \max(v_i - \Delta, 0)$
# for each column with the root finder `scipy.optimize.brentq`, and check your targets against
# `s5.H`.
#
# <details><summary>Solution</summary>
#
# ```python
# from scipy.optimize import brentq
#
#
# def retarget_column(s, k):
#     v = np.delete(s, k) + 1 - s[k]
#     rise = brentq(lambda delta: delta - np.maximum(v - delta, 0).sum(), -1, abs(v).max() + 1)
#     h = np.minimum(s, s[k] + rise - 1)
#     h[k] = s[k] + rise
#     return h
#
#
# S = s4.W @ X - s4.E
# assert np.allclose(np.transpose([retarget_column(s, k) for s, k in zip(S.T, y)]), s5.H)
# ```
#
# </details>
#
# **3. ADMM without the factors.** Replace $AB$ by a single copy $Q$, and steps 3 and 4 by one call
# of `prox.shrink_singular_values`. Run 500 rounds on the tiny problem with $\mu$ fixed at 1, and
# check that you reach the same $W$ as the library.
#
# <details><summary>Solution</summary>
#
# ```python
# H, E, Q, C = prox.one_hot(y), np.zeros((3, 9)), np.zeros((3, 5)), np.zeros((3, 5))
# for _ in range(500):
#     W = admm.update_W(X, tiny.eigenvalues, H, E, Q, C, tiny.lambda1, 1.0)
#     E = admm.update_E(W @ X, H, tiny.lambda2)
#     Q = prox.shrink_singular_values(W + C, tiny.lambda3)
#     H = admm.update_H(W @ X, E, y)
#     C = C + W - Q
# *_, factored = islice(admm.rounds(tiny, mu=1.0, rho=1.0), 500)
# assert np.allclose(W, factored.W, atol=1e-6)
# ```
#
# </details>
