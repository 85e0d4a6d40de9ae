# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 6. Convergence
#
# In notebook 5, each step of ADMM solved its own small problem. Do the steps together solve the
# whole one? A curve that has gone flat cannot tell us, for a solver that is stuck looks just like
# one that has arrived. This notebook builds a tool that can: a *proof* of how far any answer is
# from the best. With it we find out where ADMM really stops, and whether the best answer is even
# the one that we want.
#
# **The route**
#
# 1. *A floor under the optimum*: the dual bound, for one number and then for the model.
# 2. *Freezing*: how a growing $\mu$ stops short while it looks converged, and the cure.
# 3. *Two solvers*: the paper's steps, beside a solver that runs until it has a proof.
# 4. *Accuracy against rounds*: when stopping early is better than finishing.
#
# As in notebook 5, the equations are rebuilt from the paper's prose, and the schedule for $\mu$ is
# our choice. The bound and the second solver are not in the paper. Every result is our own.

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
import warnings
from itertools import islice
from math import ceil, inf
from time import process_time

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from elsr import LRSReLSR
from elsr.core import admm, prox
from elsr.core.certificate import Problem, duality_gap, lower_bound
from elsr.core.neighbours import unit_rows
from elsr.datasets import load_for_comparison
from elsr.datasets.small_split import small_split
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ZeroWeightsWarning
from elsr.plots import convergence as plots
from elsr.plots.style import use_style
from elsr.tutorial.display import as_text, finding, say, show_source, show_table
from elsr.tutorial.rounds import SMALL_MU_MAX, YALEB_CURVES, accuracy_by_round

use_style()
for reported_below in (ZeroWeightsWarning, ConvergenceWarning):
    warnings.simplefilter("ignore", reported_below)

# %% [markdown]
# The problem is that of notebook 5: over $W$, $E$, and all $H$ in which each true class leads by 1,
#
# $$\text{minimise} \quad \frac{1}{2}\|WX - H - E\|^2 + \frac{\lambda_1}{2}\|W\|^2 + \lambda_2\|E\|_{2,1} + \lambda_3\|W\|_* \qquad (9)$$
#
# We shall call its least value *the optimum*. We begin where we left off, with 30 rounds.

# %%
dataset = load_for_comparison(data, features=features, labels=labels, resize=resize, max_gb=max_gb)
part = small_split(dataset, per_class, seed)


def fit(**settings: object) -> LRSReLSR:
    return LRSReLSR(lambda1, lambda2, lambda3, **settings).fit(part.X_train, part.y_train)


thirty = fit()
say(
    f"The data set is **{as_text(dataset.name)}**. {part.description} After 30 rounds the "
    f"objective is {thirty.objective_:.4g}. Is that good?"
)

# %% [markdown]
# ## 1. A floor under the optimum
#
# Any answer gives a *ceiling*: the optimum is at most that answer's objective. What we lack is a
# *floor*, a number that no answer can get below. With both, the optimum is trapped.
#
# ### With one number
#
# Take the smallest relative of our problem, with a single weight:
#
# $$\text{minimise} \quad \frac{1}{2}(w - 3)^2 + |w|$$
#
# Pick any $C$ between −1 and 1. Then $|w| \ge Cw$ for every $w$. So putting $Cw$ in place of $|w|$
# gives a curve that never rises above the objective. That curve is a plain parabola, and we know
# its lowest value, $3C - \frac{1}{2}C^2$. The objective is above the parabola, and the parabola is
# above its own lowest value. We have a floor, and we did not solve the problem to get it.

# %%
plots.show_floors()

# %% [markdown]
# The dots mark the floors. Every $C$ gives a true one, and some give a better one. At $C = 1$
# the floor is 2.5. At $w = 2$ the objective is 2.5 as well. Floor and ceiling meet, which *proves*
# that $w = 2$ is the best.
#
# Such a floor is called a *dual bound*, and the recipe is general: **replace an awkward term by a
# straight line that lies under it, and minimise what is left.**
#
# ### With the whole model
#
# In (9), the awkward term is the misfit, because it ties $W$, $H$ and $E$ together. A parabola lies
# above each of its tangents. So for the misfit $R = WX - H - E$, and *any* $c \times n$ matrix $D$,
#
# $$\frac{1}{2}\|R\|^2 \ge \langle D, R \rangle - \frac{1}{2}\|D\|^2$$
#
# (This is just $\frac{1}{2}\|R - D\|^2 \ge 0$, multiplied out.) The right side is linear in $R$, so
# the knot comes undone. The objective is at least $-\frac{1}{2}\|D\|^2$ plus three parts with one
# unknown each, and we can find the least value of each part alone.
#
# **The targets' part** is $-\langle D, H \rangle$. Take a column $h$ with true class $k$, and its
# column $u$ of $D$. The margin lets us add any constant to all of $h$, and lower any rival as far
# as we like. Either move would send $-\langle u, h \rangle$ to minus infinity, unless *the entries
# of* $u$ *sum to zero, and the rivals' entries are not negative.* If so, then
#
# $$-\langle u, h \rangle = \sum_{i \ne k} u_i (h_k - h_i) \ge \sum_{i \ne k} u_i = -u_k$$
#
# **The noise's part** is $\lambda_2\|E\|_{2,1} - \langle D, E \rangle$. A row of $E$ costs
# $\lambda_2$ for each unit of length, and earns at most the length of its row of $D$. *If no row of*
# $D$ *is longer than* $\lambda_2$, noise never pays, and the least value is 0.
#
# **The weights' part** is $\langle DX^\top, W \rangle + \frac{\lambda_1}{2}\|W\|^2 + \lambda_3\|W\|_*$.
# The best $W$ points against $DX^\top$, along the same singular vectors. Where $DX^\top$ has the
# singular value $\sigma$ and $W$ has $s \ge 0$, the cost is
# $\frac{\lambda_1}{2}s^2 - (\sigma - \lambda_3)s$. Its least value is
# $-\max(\sigma - \lambda_3, 0)^2 / (2\lambda_1)$.
#
# Add the parts up. For every $D$ that meets the conditions in italics,
#
# $$\text{optimum} \ge -\frac{1}{2}\|D\|^2 - \sum_j D_{y_j, j} - \frac{1}{2\lambda_1}\sum_i \max(\sigma_i - \lambda_3,\ 0)^2$$
#
# where $y_j$ is the class of sample $j$, and the $\sigma_i$ are the singular values of $DX^\top$.
# With $\lambda_1 = 0$, the last term turns into one more condition, that no $\sigma_i$ exceeds
# $\lambda_3$.
#
# ### Which D?
#
# A tangent is exact where it touches, so the ideal $D$ is the misfit at the optimum. We do not have
# that, but we have the misfit *now*: the cleaned scores $S = WX - E$, less their targets from
# step 5. It meets the targets' conditions for free, since step 5 only ever lowers rivals, and
# raises the true class by just as much. To meet the rest, we scale it by a number $t$, and choose
# the $t$ that gives the highest floor. (In the code, `svt` is the lowering of singular values by
# $\lambda_3$, and most of the lines go to finding $t$.)

# %%
show_source(lower_bound, duality_gap)

# %% [markdown]
# The *relative duality gap* is (objective − bound) / objective. A gap of 1% proves that no solver,
# however long it runs, can lower the objective by more than 1%. Let us watch floor and ceiling over
# 1,000 rounds of ADMM. (Section 2 explains the small `mu_max`.)

# %%
basis = eigenbasis(unit_rows(part.X_train).T)
X, y = basis.X, np.searchsorted(thirty.classes_, part.y_train)
problem = Problem(X, basis.eigenvalues, y, lambda1, lambda2, lambda3)


def ceiling_and_floor(state: admm.Round) -> tuple[float, float]:
    D = state.W @ X - state.E - state.H
    return state.objective, lower_bound(problem, D, D @ X.T)


states = islice(admm.rounds(problem, mu_max=SMALL_MU_MAX), 1000)
objectives, bounds = np.transpose([ceiling_and_floor(state) for state in states])
plots.show_sandwich(objectives, bounds)

# %% [markdown]
# The optimum is one fixed height that stays inside the grey band all the way across. That gives a
# sharp test of our derivation: *no* floor, from any round, may be above *any* ceiling.


# %%
def percent(share: float) -> str:
    decimals = 0 if share >= 0.1 else 1 if share >= 0.001 else 2
    return f"{share:.{decimals}%}" if share > 1e-4 else "under 0.01%"


assert bounds.max() <= objectives.min() * (1 + 1e-6)
say(
    f"After 30 rounds we can prove that the optimum lies between {bounds[29]:.4g} and "
    f"{objectives[29]:.4g}, a gap of {percent(thirty.duality_gap_)}. After 1,000 the gap is "
    f"{percent(1 - bounds[-1] / objectives[-1])}. `LRSReLSR` keeps the gap of each fit, as "
    f"`duality_gap_`."
)

# %% [markdown]
# ## 2. Freezing
#
# It is customary to start the stiffness $\mu$ small, multiply it by $\rho = 1.1$ in each round up
# to $\mu_{\max} = 10^8$, and stop when $W - AB$ is tiny. That sounds safe. But picture two walkers
# joined by a spring, who take turns to step. A stiff spring keeps them together. It also means that
# neither can step far from where the other stands. **A stiffer spring means shorter steps.**
#
# The one-number problem shows this exactly. Here is ADMM for it, with a copy $q$ of $w$:


# %%
def one_number(rho: float, mu: float = 1.0, q: float = 0.0, C: float = 0.0) -> str:
    for _ in range(30):
        w = (3 + mu * q - C) / (1 + mu)
        q = prox.shrink_entries(w + C / mu, 1 / mu)
        C, mu = C + mu * (w - q), rho * mu
    return f"w = {w:.4f}, q = {q:.4f}"


print("μ stays at 1:        ", one_number(rho=1))
print("μ doubles each round:", one_number(rho=2))

# %% [markdown]
# The answer is 2. In both runs the copies agree perfectly, and in the second they agree on the
# wrong number. Once $C$ has reached 1, the first line of the loop says that
#
# $$w_{\text{new}} - w = \frac{2 - w}{1 + \mu}$$
#
# so each round covers a share $1/(1 + \mu)$ of the distance left. With a fixed $\mu$, that gets us
# there. With a doubling $\mu$, the shares are 1/3, 1/5, 1/9 and so on, and their sum is *finite*.
# The walkers have only so much travel in them, and they stop wherever it runs out. Any $\rho > 1$
# sets such a limit. A cap on $\mu$ lifts it, but with a cap of $10^8$ the rest of the way takes
# hundreds of millions of rounds.
#
# Does the real model run out of travel? We run it twice, with the customary cap and with a small
# one. To measure both, we need the optimum, and the solver of section 3 supplies it with a proof.

# %%
best = fit(solver="certified", tol=1e-6)
customary = fit(max_iter=1000)
capped = fit(max_iter=1000, mu_max=SMALL_MU_MAX)


def history(model: LRSReLSR) -> pd.DataFrame:
    """A row a round. The excess is the share by which the objective could still fall."""
    return pd.DataFrame(model.history_).assign(excess=lambda h: 1 - best.objective_ / h.objective)


runs = {"ADMM, μ up to 1e8": history(customary), f"ADMM, μ up to {SMALL_MU_MAX}": history(capped)}
plots.show_freezing(runs, floor=1e-6)

# %% [markdown]
# Compare the middle panel with the right one. The middle panel is all that the usual stopping test
# sees, and a stiff spring drives it down whatever else happens. The right panel is what we care
# about, and a curve there that goes flat above the bottom has frozen. (Curves rest on the bottom of
# a panel when they are too small to measure.)

# %%
if best.duality_gap_ > 1e-4:
    say(f"Here even the optimum is known only to a gap of {percent(best.duality_gap_)}.")
if not best.coef_.any():
    say("These penalties are so strong that **the best W is zero**. Lower λ₃, or raise λ₂.")

# %%
frozen, cured = (run.iloc[-1] for run in runs.values())
if lambda3 == 0:
    say("With λ₃ = 0 there is no spring and nothing to freeze, so the two runs are the same.")
else:
    agreement = "under 1e-8" if frozen.residual < 1e-8 else f"{frozen.residual:.0e}"
    verdict = "The steps have frozen." if frozen.excess > 1e-4 else "Here, freezing does no harm."
    finding(
        f"ADMM can look converged when it is not. After 1,000 rounds on {as_text(dataset.name)} "
        f"with the customary growing penalty μ, its two copies of the weights differ by "
        f"{agreement}, and the objective could still fall by {percent(frozen.excess)}. {verdict} "
        f"Capping μ at {SMALL_MU_MAX} leaves {percent(cured.excess)}.",
        growing_mu_excess=frozen.excess,
        capped_mu_excess=cured.excess,
    )
    if cured.excess > max(frozen.excess, 1e-4):
        say("Here the cap is *too* small: the price moves by μ(W − AB) a round, and builds slowly.")

# %% [markdown]
# The large cap is the custom, and not the paper's advice: it says only that $\rho$ and $\mu_{\max}$
# are small and positive. So freezing is no fault of the paper's. To see a deeper freeze, try a
# tenth of `lambda1` and `lambda3`: a flatter objective needs more travel.
#
# ## 3. Two solvers
#
# A small cap prevents freezing, but it does not make ADMM fast. Steps 1 and 5 wait on each other:
# $W$ moves only towards the present targets, and the targets move only as far as the present
# scores. Each round gains a little.
#
# `solver="certified"` minimises the same objective with the same idea, split in a better place.
#
# | | The paper's steps | The certified solver |
# |---|---|---|
# | Copies | $AB$ of $W$ | $Q$ of $W$, and $P$ of the scores $WX$ |
# | Low rank | One pass over two factors | Lowers the singular values of $Q$ exactly |
# | Margin | Targets $H$ follow the scores | Enforced on $P$, with a price of its own |
# | Convex | No | Yes, in two blocks, like the warm-up |
# | Stiffness | Grows on a schedule | Set from the sizes of the prices and copies |
# | Next point | Where the steps lead | Extrapolated from the last few rounds (Anderson acceleration) |
# | Stops | After a set number of rounds | When the duality gap is at most `tol` |
#
# The price on $P$ is the $D$ of section 1, so the proof comes almost free. And the proof does not
# depend on how an answer was found, so we need not trust the solver's tricks.

# %%
certified = fit(solver="certified")
plots.show_race(runs | {"certified": history(certified)}, floor=1e-6)

# %% [markdown]
# Solid lines show how far each solver really is from the optimum. The dashed line is what the
# certified solver can *prove* at the time, and it stops when that reaches the dotted line. In the
# table, likewise, a gap is a guarantee, and the truth may be much better.

# %%
models = {
    "ADMM, 30 rounds": thirty,
    "ADMM, 1,000 rounds": customary,
    "ADMM, 1,000 rounds, small cap": capped,
    "Certified": certified,
}
rows = {
    name: {
        "Could still fall by": percent(history(model).excess.iloc[-1]),
        "Duality gap": percent(model.duality_gap_),
        "Test accuracy": f"{model.score(part.X_test, part.y_test):.1%}",
    }
    for name, model in models.items()
}
show_table(pd.DataFrame(rows).T)

# %%
too_high = np.flatnonzero(history(capped).excess > 1e-4)
needed = int(too_high[-1]) + 2 if len(too_high) else 1
admm_result = (
    f"settle within 0.01% of the optimum by round {50 * ceil(needed / 50):,}"
    if needed <= 1000
    else "are not yet within 0.01% of the optimum after 1,000"
)
finding(
    f"Within {10 * ceil(certified.n_iter_ / 10):,} rounds on {as_text(dataset.name)}, the "
    f"certified solver proves that the LRSR-eLSR objective can fall by no more than "
    f"{max(certified.duality_gap_, 1e-4):.2%}. The paper's ADMM steps, with their penalty μ "
    f"capped at {SMALL_MU_MAX}, {admm_result}.",
    certified_rounds=certified.n_iter_,
    certified_duality_gap=certified.duality_gap_,
)

# %% [markdown]
# Rounds are not seconds, since a certified round does more work. So let us time both fits, with the
# factorisation that each must make first. `make bench` has more careful timings.


# %% tags=["nbval-ignore-output"]
def seconds(**settings: object) -> float:
    start = process_time()
    fit(**settings)
    return process_time() - start


limit = min(needed, 1000)
slow, fast = seconds(max_iter=limit, mu_max=SMALL_MU_MAX), seconds(solver="certified")
print(f"ADMM, {limit} rounds: {slow:.2f} s. Certified, {certified.n_iter_} rounds: {fast:.2f} s.")

# %% [markdown]
# ## 4. Accuracy against rounds
#
# So far we have taken it for granted that a lower objective is better. But the objective scores the
# *training* samples, and what we want is to label new ones. So let us stop ADMM at a dozen points
# on its way, with the small cap, and test the $W$ that it has at each. (The cap makes no
# difference before round 50.)
#
# The left panel is computed now, with your $\lambda_1$ and $\lambda_3$, and with a tenth and a
# hundredth of them. The right panel is stored, and no parameter changes it. It is for the faces of
# Extended Yale B, with 10 training images of each of 38 people and $\lambda_2 = 10$, averaged over
# ten splits. `python -m elsr.study.rounds` computes it again.

# %%
live = accuracy_by_round(part, [(lambda1 / k, lambda2, lambda3 / k) for k in (1, 10, 100)])
stored = pd.read_csv(YALEB_CURVES)
plots.show_accuracy_by_round({f"Live: {dataset.name}": live, "Stored: yaleb": stored})

# %% [markdown]
# Each curve starts at ridge regression, which is round 1, and the star on the right is its
# certified optimum. Where a curve falls on the way, solving the problem better has made the
# classifier worse. The table gives each stopping point the best of its three settings. That is a
# rough comparison: three settings are few, and the choice looks at the test data.


# %%
def best_of_settings(curves: pd.DataFrame) -> pd.Series:
    means = curves.pivot_table("test_accuracy", "rounds", ["lambda1", "lambda3"])
    return means.max(axis=1).loc[[1, 30, inf]].set_axis(["Round 1", "Round 30", "Optimum"])


here, faces = best_of_settings(live), best_of_settings(stored)
show_table(pd.DataFrame({"Live": here, "Stored: yaleb": faces}).T.map("{:.1%}".format))


# %%
def early_wins(curves: pd.DataFrame, *runs: str) -> str:
    accuracy = curves.pivot_table("test_accuracy", ["lambda1", "lambda3", *runs], "rounds")
    return f"{(accuracy[30] > accuracy[inf]).sum()} of {len(accuracy)}"


say(
    f"Setting by setting, round 30 beats the optimum in {early_wins(live)} live runs, and in "
    f"{early_wins(stored, 'repeat')} stored runs on the faces."
)

# %%
finding(
    f"Solving LRSR-eLSR exactly need not help. On Yale B faces, with 10 training images a person, "
    f"30 rounds of ADMM score {faces['Round 30']:.1%} and the certified optimum "
    f"{faces['Optimum']:.1%}; the first round, which is plain ridge regression, scores "
    f"{faces['Round 1']:.1%} (stored results: ten splits, the best of three settings for each). On "
    f"{as_text(dataset.name)}, in one live split, 30 rounds score {here['Round 30']:.1%} and the "
    f"optimum {here['Optimum']:.1%}.",
    accuracy_after_30_rounds=here["Round 30"],
    accuracy_at_optimum=here["Optimum"],
)

# %% [markdown]
# On the faces, **stopping early acts as a regulariser.** It is not the same as a larger $\lambda$,
# as the stars show: the strongest penalties have the worst optimum. A larger $\lambda$ pulls $W$
# towards zero, while an early stop keeps it near its *start*, the ridge solution. So it helps only
# where that start is good. Where a curve climbs all the way to its star, stopping early is a loss.
#
# Why might the start be worth keeping? Ridge sends every sample of a class to the same target,
# which gathers the class into a tight cluster, and that suits a nearest-neighbour rule. The optimum
# asks only for a margin, and lets the clusters spread. This is a likely explanation, which we have
# not proved.
#
# The number of rounds is thus a setting like any $\lambda$, and an accuracy "of LRSR-eLSR" belongs
# to a solver and a stopping rule as much as to the objective. That is why notebook 7 reports both
# the 30 rounds and the optimum, each tuned on held-out data.
#
# ## Recap
#
# - A straight line under an awkward term gives a floor under the optimum. The duality gap between
#   that floor and the objective proves how good an answer is, whichever solver found it.
# - A growing $\mu$ shortens the steps, and can freeze ADMM above the optimum while $W - AB$ looks
#   perfect. A small $\mu_{\max}$ lets it go on.
# - `solver="certified"` runs until it has a proof. Use it to study the *model*.
# - The optimum need not be the best classifier. To *classify*, choose the rounds on held-out data.
#
# ## Exercises
#
# **1. Write the floor.** Code the dual bound of section 1 (for $\lambda_1 > 0$) with a plain SVD.
# Take $D$ from round 30, try many scales $t$, and check that the highest floor is the one that
# `lower_bound` finds by formula.
#
# <details><summary>Solution</summary>
#
# ```python
# *_, state = islice(admm.rounds(problem), 30)
# D = state.W @ X - state.E - state.H
# sigma = np.linalg.svd(D @ X.T, compute_uv=False)
#
#
# def floor(t):
#     if t * np.linalg.norm(D, axis=1).max() > lambda2:
#         return -inf
#     weights_part = np.sum(np.maximum(t * sigma - lambda3, 0) ** 2) / (2 * lambda1)
#     return -np.sum((t * D) ** 2) / 2 - t * D[y, np.arange(len(y))].sum() - weights_part
#
#
# highest = max(floor(t) for t in np.linspace(0, 2, 1001))
# assert np.isclose(highest, lower_bound(problem, D, D @ X.T), rtol=1e-3)
# ```
#
# </details>
#
# **2. A better warning light.** A frozen solver takes steps of about force / $\mu$. So multiply the
# step by $\mu$, and the force that is still pulling comes back into view. This is called the *dual
# residual*. Compute $\mu\|AB - (AB)_{\text{old}}\|$ at round 250 of the customary schedule, and
# compare it with $\|W - AB\|$.
#
# <details><summary>Solution</summary>
#
# ```python
# old, new = islice(admm.rounds(problem), 248, 250)
# dual_residual = old.mu * np.linalg.norm(new.A @ new.B - old.A @ old.B)
# assert new.residual < 1e-8 and dual_residual > 1e-2
# ```
#
# </details>
#
# **3. When is the best W zero?** Take $\lambda_2 = \infty$. At $W = 0$, step 5 gives the targets
# $Y - 1/c$, so the misfit is $D = 1/c - Y$. Show that floor and ceiling meet there as soon as
# $\lambda_3$ reaches the largest singular value of $DX^\top$. Check with the certified solver, a
# little above that value and a little below.
#
# <details><summary>Solution</summary>
#
# ```python
# # At W = 0 the objective is ½‖D‖², and so are the floor's first two terms together.
# # Its third term vanishes just when no singular value of DXᵀ exceeds λ₃.
# Y = prox.one_hot(y)
# critical = np.linalg.norm((1 / len(Y) - Y) @ X.T, 2)
# above, below = (
#     LRSReLSR(lambda1, inf, share * critical, solver="certified").fit(part.X_train, part.y_train)
#     for share in (1.01, 0.9)
# )
# assert not above.coef_.any() and below.coef_.any()
# ```
#
# </details>
