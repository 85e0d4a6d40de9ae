# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 6. Convergence and when to stop
#
# **Study time:** about 100 minutes.
#
# In chapter 5, each step of ADMM solved its own small problem. **Do the steps together solve the
# whole problem, and how could we tell?** An algorithm **converges** if its answers settle towards a
# limit. But a curve that has gone flat does not tell us that the limit is the right one, because a
# solver that is stuck looks just like one that has arrived. In this chapter you will learn
#
# - how duality gives a *proof* of how far any answer is from the best;
# - how a growing penalty parameter can stall ADMM, and how to detect it;
# - how the paper's steps compare with a solver that runs until it has a proof;
# - why the best answer to the optimisation problem need not be the best classifier.
#
# As in chapter 5, the paper's equations are rebuilt from its prose, and the schedule for $\mu$ is
# our choice. The proof and the second solver are not in the paper.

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
from math import ceil
from types import SimpleNamespace

import numpy as np
import pandas as pd
from numpy import ndarray
from numpy.linalg import norm
from scipy import stats

from elsr import LRSReLSR, paths, plots
from elsr.core import Problem, admm, certified, eigenbasis, lower_bound, nearest, prox, unit_rows
from elsr.datasets import load_for_comparison, small_split
from elsr.tutorial import (
    as_text,
    check,
    figure,
    finding,
    say,
    show_reading,
    show_table,
    use_style,
)

use_style()


def percent(share: float) -> str:
    """A share, with no more digits than are the same on every machine."""
    decimals = 0 if share >= 0.1 else 1 if share >= 0.001 else 2
    return f"{share:.{decimals}%}" if share > 1e-4 else "under 0.01%"


# %% tags=["hide-input"]
dataset = load_for_comparison(
    data, features=features, labels=labels, resize=resize, images=images, transpose=transpose,
    color=color, encoding=encoding, min_per_class=min_per_class, groups=groups, drop=drop,
    max_gb=max_gb,
)  # fmt: skip
show_reading(dataset)

# %% [markdown]
# The problem is the one from chapter 5. Over $W$, $E$, and every $H$ in which the true class leads
# by at least 1, we minimise
#
# $$\frac{1}{2}\|WX - H - E\|^2 + \frac{\lambda_1}{2}\|W\|^2 + \lambda_2\|E\|_{2,1} + \lambda_3\|W\|_* \qquad (\text{paper } 9)$$
#
# The best answer is called the **optimum**, and its objective is the **optimal value**. We begin
# where we left off, with 30 iterations. As before, every result below is computed from `trial`.

# %%
split = small_split(dataset, per_class, seed)
basis = eigenbasis(unit_rows(split.X_train).T)
classes = np.unique(split.y_train, return_inverse=True)[1]
problem = Problem(basis.X, basis.eigenvalues, classes, lambda1, lambda2, lambda3)

trial = SimpleNamespace(split=split, basis=basis, problem=problem, name=as_text(dataset.name))
trial.settings = f"λ₁ = {lambda1:g}, λ₂ = {lambda2:g} and λ₃ = {lambda3:g}".replace("inf", "∞")
*_, state = islice(admm.rounds(problem), 30)
print(f"After 30 iterations on {len(classes):,} samples, the objective is {state.objective:.4g}.")

# %% [markdown]
# Is that good? The number alone cannot tell us.
#
# ## Duality: a floor under the optimal value
#
# Any answer gives a *ceiling*, or upper bound: the optimal value is at most that answer's
# objective. What we lack is a *floor*, or lower bound: a number that no answer can go below. With
# both, we would have the optimal value trapped between them.
#
# ### With one variable
#
# Return to the smallest lasso problem, from chapter 5:
#
# $$\min_w \quad \frac{1}{2}(w - 3)^2 + |w| \qquad (6.1)$$
#
# Pick any number $C$ between −1 and 1. Then $Cw \le |w|$ for every $w$. So if we replace $|w|$ with
# $Cw$, we get a curve that never rises above the objective. This curve is an ordinary parabola. Its
# lowest point is at $w = 3 - C$, where its value is $3C - \frac{1}{2}C^2$. The objective is never
# below the parabola, and the parabola is never below its own lowest value. We have found a floor
# without solving the problem.

# %% tags=["hide-input"]
with figure(
    "dual-one-variable",
    caption="Left: three parabolas that lie under the objective. Their lowest points (dots) are "
    "lower bounds. Right: the bound for each C. At C = 1 it reaches the optimal value, 2.5.",
    alt="Left: a bowl-shaped curve with three parabolas beneath it, the highest of which touches "
    "it at w = 2. Right: a curve that rises from 0 at C = 0 to 2.5 at C = 1.",
):
    plots.convergence.show_floors()

# %% [markdown]
# Every $C$ gives a valid floor, and some give a higher one than others. At $C = 1$ the floor is
# 2.5. At $w = 2$ the objective is also 2.5. The floor meets the ceiling, which *proves* that
# $w = 2$ is the optimum.
#
# The original problem is called the **primal problem**. The search for the highest floor is the
# **dual problem**, and the floor itself is the **dual value**. You have met its unknown before: $C$
# is the dual variable, and $C = 1$ is exactly the price that ADMM found in chapter 5. The fact that
# no floor exceeds any ceiling is called **weak duality**. For convex problems like ours, the best
# floor and the best ceiling are equal, which is called **strong duality** (Boyd and Vandenberghe
# 2004).
#
# What makes the floor meet the ceiling? Two things must hold at once: $w$ must be the lowest point of
# the parabola, so that $w - 3 + C = 0$; and the line $Cw$ must touch $|w|$ there, so that $C$ is a
# subgradient of $|w|$. Together with any constraints of the problem, such requirements are called the
# **Karush–Kuhn–Tucker (KKT) conditions**. For a convex problem, a point that meets them is optimal.

# %%
for w in (2.0, 1.5):
    C = 3 - w  # the first condition
    print(f"w = {w}: C = {C}, and the second condition holds: {abs(C) <= 1 and C * w == abs(w)}")

# %% [markdown]
# The recipe is general: **replace an awkward term with a straight line that lies under it, and
# minimise what is left.**
#
# ### With the whole model
#
# In our objective the awkward term is the loss, because it ties $W$, $H$ and $E$ together. Write
# $R = WX - H - E$ for the residual. A parabola lies above each of its tangent lines, so for *any*
# $c \times n$ matrix $D$,
#
# $$\frac{1}{2}\|R\|^2 \ge \langle D, R \rangle - \frac{1}{2}\|D\|^2 \qquad (6.2)$$
#
# (To check this, multiply out $\frac{1}{2}\|R - D\|^2 \ge 0$.) The matrix $D$ is our dual variable.
# The right side is linear in $R$, so it splits into a part with $H$, a part with $E$ and a part
# with $W$. We can minimise each part separately.
#
# **The targets.** This part is $-\langle D, H \rangle$. Take one sample, with true class $y$, whose
# column is $h$ in $H$ and $u$ in $D$. The margin lets us add any constant to the whole of $h$, and
# lets us lower any rival as far as we like. Either move could send this part to minus infinity,
# which would be a useless floor. To prevent that, we require that *each column of $D$ adds up to
# zero, and its entries for the rivals are not negative.* Then, because every lead $h_y - h_i$ is at
# least 1,
#
# $$-\langle u, h \rangle = \sum_{i \ne y} u_i (h_y - h_i) \ge \sum_{i \ne y} u_i = -u_y$$
#
# **The noise.** This part is $\lambda_2\|E\|_{2,1} - \langle D, E \rangle$. Each unit of length in
# a row of $E$ costs $\lambda_2$, and gains at most the length of the matching row of $D$. So we
# require that *no row of $D$ is longer than $\lambda_2$.* Then noise never gains more than it
# costs, and the least value of this part is 0.
#
# **The weights.** This part is
# $\langle DX^\top, W \rangle + \frac{\lambda_1}{2}\|W\|^2 + \lambda_3\|W\|_*$. It is smallest when
# $W$ points directly against $DX^\top$, with the same singular vectors. That leaves one number to
# choose for each singular value $\sigma$ of $DX^\top$: the matching singular value $w \ge 0$ of
# $W$. Its cost is the parabola $\frac{\lambda_1}{2}w^2 - (\sigma - \lambda_3)w$. If
# $\sigma \le \lambda_3$, the least cost is 0. Otherwise it is
# $-(\sigma - \lambda_3)^2 / (2\lambda_1)$.
#
# Adding up the parts gives the dual value. For every $D$ that meets the two conditions in italics,
# the optimal value is at least
#
# $$-\frac{1}{2}\|D\|^2 - \sum_j D_{y_j, j} - \frac{1}{2\lambda_1}\sum_i \max(\sigma_i - \lambda_3,\ 0)^2 \qquad (6.3)$$
#
# Here $y_j$ is the class of sample $j$, and the $\sigma_i$ are the singular values of $DX^\top$.
# (If $\lambda_1 = 0$, the last term is replaced by a third condition, that no $\sigma_i$ exceeds
# $\lambda_3$.)
#
# ### Choosing the dual variable
#
# Equation (6.2) is exact when $D = R$, so the ideal $D$ is the residual at the optimum. We do not
# know that, but we can use the residual that we have now. It meets the first condition
# automatically, because step 5 only ever lowers the rivals, and raises the true class by the same
# total. The library's `lower_bound` then scales it, by the factor that gives the highest floor
# while meeting the second condition.

# %%
*_, state = islice(admm.rounds(trial.problem), 30)
D = state.W @ trial.problem.X - state.H - state.E
floor = lower_bound(trial.problem, D, D @ trial.problem.X.T)
print(f"The optimal value lies between {floor:.4g} and {state.objective:.4g}.")

# %% [markdown]
# The distance between the ceiling and the floor is the **duality gap**. We quote it as a share of
# the objective. A gap of 1% proves that no solver, however long it runs, can lower the objective by
# more than 1%. Such a proof is called a **certificate**, and every fitted `LRSReLSR` keeps its own
# as `duality_gap_`.
#
# Let us watch the gap close over 1,000 iterations of ADMM. `trace` records both bounds, and also
# the two residuals that the next section needs. We make two runs, with a large and a small cap on
# $\mu$. To measure them we need the optimal value, which a solver later in this chapter supplies.


# %%
def trace(problem: Problem, mu_max: float, iterations: int = 1000) -> pd.DataFrame:
    rows, old_AB, old_mu = [], np.nan, np.nan
    for k, state in enumerate(islice(admm.rounds(problem, mu_max=mu_max), iterations), start=1):
        AB, floor = state.A @ state.B, np.nan
        if k <= 50 or k % 25 == 0:
            D = state.W @ problem.X - state.H - state.E
            floor = lower_bound(problem, D, D @ problem.X.T)
        rows.append((state.objective, floor, state.residual, old_mu * norm(AB - old_AB), state.mu))
        old_AB, old_mu = AB, state.mu
    return pd.DataFrame(rows, columns=["objective", "bound", "residual", "dual_residual", "mu"])


def optimum_of(problem: Problem) -> certified.Round:
    for state in islice(certified.rounds(problem), 5000):
        if state.gap <= 1e-6:
            break
    return state


best = optimum_of(trial.problem)
growing, capped = (trace(trial.problem, mu_max) for mu_max in (1e8, 0.1))
for history in (growing, capped):
    history["excess"] = 1 - best.objective / history.objective
runs = SimpleNamespace(trial=trial, best=best, growing=growing, capped=capped)

# %% tags=["hide-input"]
gaps = 1 - runs.capped.bound / runs.capped.objective
with figure(
    "duality-gap",
    caption=f"The two bounds on {runs.trial.name}, with {runs.trial.settings} and the small cap. "
    "The optimal value is one fixed height that stays inside the grey band all the way across. The "
    f"gap is {percent(gaps[29])} after 30 iterations, and {percent(gaps[999])} after 1,000.",
    alt="The objective above and the dual value below, against the iteration. The gap between them "
    f"ends at {percent(gaps[999])} of the objective.",
):
    plots.convergence.show_sandwich(runs.capped.objective.to_numpy(), runs.capped.bound.to_numpy())

# %% [markdown]
# Weak duality gives us a strict test of the derivation. No floor, from any iteration, may be above
# any ceiling (apart from rounding error):

# %%
assert runs.capped.bound.max() <= runs.capped.objective.min() * (1 + 1e-6)

# %% [markdown]
# ## How ADMM can stall
#
# It is customary to start with a small penalty parameter $\mu$, multiply it by $\rho = 1.1$ in each
# iteration up to $\mu_{\max} = 10^8$, and stop when the primal residual $W - AB$ is tiny. That
# sounds safe. But picture two walkers who are joined by a spring, and who take turns to step. A
# stiff spring keeps them together. It also means that neither can step far from where the other is
# standing. **A larger $\mu$ means shorter steps.**
#
# We can see this exactly in equation (6.1). Here is ADMM from chapter 5, now with a growing $\mu$.


# %%
def one_variable_admm(rho: float) -> str:
    q, C, mu = 0.0, 0.0, 1.0
    for _ in range(30):
        w = (3 + mu * q - C) / (1 + mu)
        q = prox.shrink_entries(w + C / mu, 1 / mu)
        C, mu = C + mu * (w - q), rho * mu
    return f"w = {w:.4f}, q = {q:.4f}"


print("If μ stays at 1:       ", one_variable_admm(rho=1))
print("If μ doubles each time:", one_variable_admm(rho=2))

# %% [markdown]
# The solution is 2. In both runs the copies agree perfectly, but in the second they agree on the
# wrong number.
#
# To see why, follow the loop. The first iteration ends with $q = 0.5$ and $C = 1$, and $C$ stays at
# 1 from then on. With $C = 1$, the first line of the loop gives $w = (2 + \mu q)/(1 + \mu)$. The
# second line adds $1/\mu$ and then subtracts it again, so the new $q$ equals that $w$. Therefore
#
# $$q_{\text{new}} - q = \frac{2 - q}{1 + \mu} \qquad (6.4)$$
#
# Each iteration covers a fraction $1/(1 + \mu)$ of the distance that remains. If $\mu$ stays at 1,
# the distance halves every time, and goes to zero. If $\mu$ doubles, the fractions are 1/3, 1/5,
# 1/9 and so on. They shrink so quickly that all of them together cover only 58% of the way from 0.5
# to 2. We say that ADMM has **stalled**.
#
# Any $\rho > 1$ limits the total distance in this way, until $\mu$ reaches its cap. With a cap of
# $10^8$, the rest of the journey would take hundreds of millions of iterations.
#
# ### A better stopping test
#
# A stalled solver takes tiny steps because $\mu$ is huge, not because it has arrived. If we
# multiply the step by $\mu$, the remaining pull becomes visible again: in equation (6.4), the
# product is close to $2 - q$, the distance still to go. This product is called the **dual
# residual**. The standard test for ADMM stops only when *both* residuals are small (Boyd et al.
# 2011). For our problem they are
#
# $$\text{primal: } W - AB \qquad \text{dual: } \mu\,(AB - (AB)_{\text{old}}) \qquad (6.5)$$
#
# Does the real model stall? We compare the customary cap on $\mu$ with a small one.

# %% tags=["hide-input"]
stalled, steady = runs.growing.iloc[-1], runs.capped.iloc[-1]
with figure(
    "stalling",
    caption=f"Two runs of ADMM on {runs.trial.name}. A large μ forces the primal "
    "residual down, whatever else happens. What matters is the last panel: the share by which the "
    "objective could still fall. A curve that goes flat there, above the bottom, has stalled, and "
    "its dual residual stays large. Values too small to measure are drawn at the bottom of a "
    "panel.",
    alt="Four plots against the iteration: the penalty parameter, the two residuals, and the "
    f"distance from the optimum. That distance ends at {percent(stalled.excess)} with the large "
    f"cap and {percent(steady.excess)} with the small one.",
):
    both = {"μ up to 1e8": runs.growing, "μ up to 0.1": runs.capped}
    plots.convergence.show_freezing(both, floor=1e-6)

if runs.best.gap > 1e-4:
    say(f"Here the optimal value itself is known only to within {percent(runs.best.gap)}.")
if not runs.best.W.any():
    say("These penalties are so strong that **the best W is zero**. Lower λ₃, or raise λ₂.")
if runs.trial.problem.lambda3 == 0:
    say("With λ₃ = 0 there are no factors and μ plays no part, so the two runs are the same.")
else:
    agreement = "less than 1e-8" if stalled.residual < 1e-8 else f"{stalled.residual:.0e}"
    verdict = (
        "ADMM can look converged when it is not."
        if stalled.excess > 1e-4
        else "A growing penalty parameter can stall ADMM, but here it does no harm."
    )
    finding(
        f"{verdict} After 1,000 iterations on {runs.trial.name} "
        f"({runs.trial.settings}) with the customary growing μ, the two copies of the weights "
        f"differ by {agreement}, and the objective could still fall by {percent(stalled.excess)}. "
        f"With μ capped at 0.1, it could fall by {percent(steady.excess)}.",
        growing_mu_excess=stalled.excess,
        capped_mu_excess=steady.excess,
    )
    if steady.excess > max(stalled.excess, 1e-4):
        say("Here the cap is *too* small. C changes by μ(W − AB), so it builds up very slowly.")

# %% [markdown]
# Neither residual is enough by itself. In the first iterations, $AB$ can sit at zero, as we saw in
# chapter 5. The dual residual is then tiny, and only the primal residual shows that work remains.
#
# The large cap is the custom, and not the paper's advice. The paper says only that $\rho$ and
# $\mu_{\max}$ are small and positive, so stalling is not its fault. To experiment, divide `lambda1`
# and `lambda3` by ten. The objective is then flatter, and ADMM has farther to travel.
#
# ## A solver that proves its answer
#
# A small cap prevents stalling, but it does not make ADMM fast. Steps 1 and 5 wait for each other:
# $W$ moves only towards the present targets, and the targets move only as far as the present
# scores. Each iteration gains a little.
#
# A second solver minimises the same objective with the same idea, but splits the problem in a
# different place. It has two copies: $P$ is a copy of the scores $WX$, with the dual variable $D$,
# and $Q$ is a copy of $W$, with the dual variable $C$. Their springs have the stiffnesses $\beta$
# and $\mu$. One iteration has four steps.
#
# 1. **The scores.** $P$ takes the proximal step of the loss, which moves each column part of the way
#    to its nearest target.
# 2. **The low rank.** $Q$ takes the proximal step of the nuclear norm, by exact singular value
#    thresholding.
# 3. **The weights.** $W$ is the ridge solution that best fits both copies.
# 4. **The prices.** $D$ and $C$ rise where the copies disagree.
#
# This form has only two groups of unknowns and is convex, so the standard proof of convergence
# applies. Step 1 also yields a matrix that meets the conditions of equation (6.3), so the
# certificate costs almost nothing. Here it is for a model without $E$.


# %%
def solve_with_proof(problem: Problem, beta: float = 0.3, mu: float = 0.03) -> tuple[int, float]:
    X, y, lambda1, lambda3 = problem.X, problem.y, problem.lambda1, problem.lambda3
    D = np.zeros_like(prox.one_hot(y))
    W = C = D @ X.T
    for iteration in range(1, 1001):
        Z = W @ X + D / beta
        slope = beta / (1 + beta) * (Z - prox.retarget(Z, y))  # the loss's gradient at P
        P = Z - slope / beta
        Q = prox.shrink_singular_values(W + C / mu, lambda3 / mu)
        W = ((beta * P - D) @ X.T + mu * Q - C) / (beta * problem.eigenvalues + lambda1 + mu)
        D, C = D + beta * (W @ X - P), C + mu * (W - Q)

        misfit = W @ X - prox.retarget(W @ X, y)
        ceiling = (norm(misfit) ** 2 + lambda1 * norm(W) ** 2) / 2 + lambda3 * norm(W, "nuc")
        gap = 1 - lower_bound(problem, slope, slope @ X.T) / ceiling
        if gap <= 1e-3:
            return iteration, gap
    return iteration, gap


iterations, gap = solve_with_proof(replace(trial.problem, lambda2=np.inf))
print(f"After {iterations} iterations, the objective can fall by at most {gap:.2%}.")

# %% [markdown]
# The library's `solver="certified"` takes these steps, with three additions. It handles $E$ in
# step 1. It adapts $\beta$ and $\mu$ to the sizes of the variables. And it extrapolates from the last few
# iterations, which is called Anderson acceleration. Since a certificate does not depend on how the
# answer was found, we do not have to trust those shortcuts.

# %%
part, penalties = runs.trial.split, runs.trial.problem
penalties = penalties.lambda1, penalties.lambda2, penalties.lambda3
solvers = {
    "ADMM, 30 iterations": {},
    "ADMM, 1,000 iterations": {"max_iter": 1000},
    "The same, with the small cap": {"max_iter": 1000, "mu_max": 0.1},
    "Certified solver": {"solver": "certified", "tol": 1e-4},
}
fitted = SimpleNamespace(runs=runs, models={}, accuracies={})
for name, settings in solvers.items():
    model = LRSReLSR(*penalties, unit_norm=True, **settings).fit(part.X_train, part.y_train)
    fitted.models[name], fitted.accuracies[name] = model, model.score(part.X_test, part.y_test)

# %% tags=["hide-input"]
proved, optimal = fitted.models["Certified solver"], fitted.runs.best.objective
history = pd.DataFrame(proved.history_)
histories = {
    "ADMM, μ up to 1e8": fitted.runs.growing,
    "ADMM, μ up to 0.1": fitted.runs.capped,
    "certified solver": history.assign(excess=1 - optimal / history.objective),
}
too_high = np.flatnonzero(fitted.runs.capped.excess > 1e-4)
needed = int(too_high[-1]) + 2 if len(too_high) else 1
admm_result = (
    f"settle within 0.01% of the optimal value by iteration {50 * ceil(needed / 50):,}"
    if needed <= 1000
    else "are not yet within 0.01% of the optimal value after 1,000 iterations"
)
with figure(
    "two-solvers",
    caption="The solid lines show how far each solver really is from the optimal value. The dashed "
    "line shows what the certified solver can *prove* at the time. It stops when that reaches the "
    "dotted line, at 0.01%. One of its iterations costs more than one of ADMM's, so this is not a "
    "comparison of running times; `make bench` measures those.",
    alt="The distance from the optimal value against the iteration, on logarithmic axes, for three "
    f"runs. With the small cap, the paper's steps {admm_result}.",
):
    plots.convergence.show_solvers(histories, floor=1e-6)

finding(
    f"Within {10 * ceil(proved.n_iter_ / 10):,} iterations on {fitted.runs.trial.name}, the "
    "certified solver proves that the LRSR-eLSR objective can fall by no more than "
    f"{max(proved.duality_gap_, 1e-4):.2%}. The paper's ADMM steps, with μ capped at 0.1, "
    f"{admm_result}.",
    certified_rounds=proved.n_iter_,
    certified_duality_gap=proved.duality_gap_,
)

# %% [markdown]
# The table compares where the four runs end. A duality gap is a guarantee, so the true distance
# from the optimal value may be much smaller. The last column shows how much all this optimisation
# changes the accuracy.

# %% tags=["hide-input"]
ends = {
    name: (
        percent(1 - fitted.runs.best.objective / model.objective_),
        percent(model.duality_gap_),
        f"{fitted.accuracies[name]:.1%}",
    )
    for name, model in fitted.models.items()
}
show_table(pd.DataFrame(ends, ["Could still fall by", "Duality gap", "Test accuracy"]).T)

# %% [markdown]
# ## Is the optimum the best classifier?
#
# So far we have assumed that a lower objective is better. But the objective is measured on the
# *training* samples, and what we want is to classify new ones. So let us stop ADMM at several
# points along the way, and test the $W$ that it has at each. We use the small cap, which makes no
# difference before iteration 50.
#
# We do this twice. One set of curves is computed now, with your $\lambda_1$ and $\lambda_3$, and
# with a tenth and a hundredth of them. The other is stored, and no parameter changes it. It is for
# the Extended Yale B faces, with 10 training images of each of 38 people and $\lambda_2 = 10$,
# averaged over ten splits; `make study` recomputes it. Besides the accuracy, `measure` takes three
# measurements that the next section will need.


# %%
def scatter(points: ndarray, y: ndarray) -> float:
    """How far the points lie from their class's mean, against how far apart those means lie."""
    means = pd.DataFrame(points).groupby(y).transform("mean").to_numpy()
    return norm(points - means) ** 2 / max(norm(means - points.mean(axis=0)) ** 2, 1e-20)


def measure(trial: SimpleNamespace, W: ndarray) -> dict[str, float]:
    part, W = trial.split, trial.basis.restore(W)
    train, test = unit_rows(part.X_train @ W.T), unit_rows(part.X_test @ W.T)
    return {
        "test_accuracy": np.mean(part.y_train[nearest(test, train)] == part.y_test),
        "argmax_accuracy": np.mean(np.unique(part.y_train)[test.argmax(axis=1)] == part.y_test),
        "train_scatter": scatter(train, part.y_train),
        "test_scatter": scatter(test, part.y_test),
    }


rows = []
for times in (1, 10, 100):
    weaker = {"lambda1": trial.problem.lambda1 / times, "lambda3": trial.problem.lambda3 / times}
    problem = replace(trial.problem, **weaker)
    for k, state in enumerate(islice(admm.rounds(problem, mu_max=0.1), 200), start=1):
        if k in (1, 3, 10, 30, 100, 200):
            rows.append(weaker | {"repeat": 0, "rounds": k} | measure(trial, state.W))
    rows.append(weaker | {"repeat": 0, "rounds": np.inf} | measure(trial, optimum_of(problem).W))

stopping = SimpleNamespace(trial=trial, curves=pd.DataFrame(rows))
faces = pd.read_csv(paths.COMMITTED_STUDY / "yaleb_rounds.csv")


# %%
def to_optimum(curves: pd.DataFrame, start: int) -> pd.DataFrame:
    """Each run's measurements at the optimum, minus those at iteration ``start``."""
    table = curves.set_index(["rounds", "repeat", "lambda1", "lambda3"])
    return table.xs(np.inf) - table.xs(start)


# %% tags=["hide-input"]
name = stopping.trial.split.dataset.name
here, there = (
    curves.pivot_table("test_accuracy", "rounds", ["lambda1", "lambda3"]).max(axis=1)
    for curves in (stopping.curves, faces)
)
live_losses, face_losses = (
    to_optimum(curves, start=30).test_accuracy < 0 for curves in (stopping.curves, faces)
)
with figure(
    "early-stopping",
    caption="Test accuracy against the number of iterations. Each curve starts at ridge "
    "regression, and its star is the certified optimum. Where a curve falls, solving the problem "
    "more exactly has made the classifier worse. Iteration 30 (dotted) beats the optimum in "
    f"{live_losses.sum()} of the {len(live_losses)} runs on the left, and in {face_losses.sum()} "
    f"of the {len(face_losses)} runs on the faces. The two vertical scales differ.",
    alt="Two plots of test accuracy against iterations, each with three settings. On the faces, "
    f"the best accuracy is {there[30]:.1%} at iteration 30 and {there[np.inf]:.1%} "
    f"at the optimum. On the other data it is {here[30]:.1%} and "
    f"{here[np.inf]:.1%}.",
):
    plots.convergence.show_accuracy_by_round(
        {f"Live: {name}": stopping.curves, "Stored: Yale B faces": faces}
    )

finding(
    "Solving LRSR-eLSR exactly need not help. On Yale B faces, with 10 training images per person, "
    f"30 iterations of ADMM reach {there[30]:.1%} test accuracy and the certified "
    f"optimum {there[np.inf]:.1%}. The first iteration, which is plain ridge regression, "
    f"reaches {there[1]:.1%}. (These are stored means of ten splits.) On one split of "
    f"{as_text(name)}, 30 iterations reach {here[30]:.1%} and the optimum "
    f"{here[np.inf]:.1%}. Each accuracy is the best of three settings, chosen on the test set.",
    accuracy_after_30_rounds=here[30],
    accuracy_at_optimum=here[np.inf],
)

# %% [markdown]
# Ending an optimiser before it converges is called **early stopping**, and on the faces it acts as
# a form of regularisation. It is not the same as a larger penalty: there, the strongest penalties
# have the *worst* optimum. A larger penalty pulls $W$ towards zero, while an early stop keeps it
# near its *starting point*, the ridge solution. So we should expect early stopping to help only
# where that start is good.
#
# ### Testing an explanation
#
# Why should the start be worth keeping? Here is a plausible story. Ridge regression gives every
# sample of a class the same target, so it gathers each class into a tight cluster, and tight
# clusters suit the nearest-neighbour rule. The optimum asks only for a margin, so it lets the
# clusters spread.
#
# The story makes two predictions that we can test.
#
# 1. **The clusters should spread** as ADMM runs. We measure this with the **scatter ratio** of the
#    scores, scaled to length 1. It is the sum of squared distances from each sample to the mean of
#    its class, divided by the sum of squared distances from each sample's class mean to the overall
#    mean. A small ratio means tight, well-separated classes.
# 2. **Only the nearest-neighbour rule should suffer.** Choosing the largest score does not need
#    tight clusters, so its accuracy should not fall.

# %% tags=["hide-input"]
with figure(
    "cluster-spread",
    caption="The middle one of the three settings. Above: the scatter ratio, where higher means "
    "more spread out. Below: the test accuracy of the two rules, with the same weights. Stars mark "
    "the optimum.",
    alt="Four plots against iterations. On the faces, the scatter ratio rises for both training "
    "and test samples. The accuracy of both rules falls, and that of the nearest neighbour falls "
    "more.",
):
    tables = {
        f"Live: {stopping.trial.split.dataset.name}": stopping.curves,
        "Stored: Yale B": faces,
    }
    for title, table in tables.items():
        tables[title] = table[table.groupby(["lambda1", "lambda3"], sort=False).ngroup() == 1]
    plots.convergence.show_scatter_by_round(tables)
live = to_optimum(stopping.curves, start=1)
say(
    f"On {stopping.trial.name}, the training samples spread in "
    f"{np.sum(live.train_scatter > 0)} of the {len(live)} runs, and the test samples in "
    f"{np.sum(live.test_scatter > 0)}. Accuracy at the optimum minus accuracy at the first "
    f"iteration averages {100 * live.test_accuracy.mean():+z.1f} points."
)

# %% [markdown]
# The faces have ten splits, so there we can put a 95% confidence interval on each change.

# %%
change = to_optimum(faces, start=1)
print(f"The test samples spread in {sum(change.test_scatter > 0)} of the {len(change)} runs.")
by_split = 100 * change.groupby("repeat")[["test_accuracy", "argmax_accuracy"]].mean()
for rule, points in zip(("nearest neighbour", "largest score"), by_split.T.to_numpy(), strict=True):
    low, high = stats.ttest_1samp(points, 0).confidence_interval()
    print(f"With the {rule}, accuracy changes by {points.mean():+.1f} ({low:+.1f} to {high:+.1f}).")
    assert high < 0  # These three checks guard what the next paragraph says.
assert np.all(change.test_scatter > 0)
assert 0.35 < by_split.argmax_accuracy.mean() / by_split.test_accuracy.mean() < 0.65

# %% [markdown]
# The first prediction holds on the faces, and the second does not. So the story is only partly right. The nearest-neighbour rule accounts for about half of the fall
# in accuracy on the faces. The other half appears under both rules: the optimum's scores are simply
# worse on new faces, and we have not established why.
#
# Nor are tight *training* clusters good in themselves. With a weak penalty, ridge regression can
# map every training sample almost exactly onto its target, and yet scatter new samples widely. That
# is overfitting. Where it happens, the training clusters spread while the test clusters tighten,
# and running longer helps.
#
# The number of iterations is therefore a hyperparameter, just like each $\lambda$. An accuracy "of
# LRSR-eLSR" depends on the solver and on when it stops, as well as on the objective. That is why
# chapter 7 tests the paper's claims both after 30 iterations and at the optimum.
#
# ## Summary
#
# - The dual problem gives a lower bound on the optimal value. The duality gap between that bound
#   and the objective proves how good an answer is, whichever solver found it.
# - A growing $\mu$ shortens ADMM's steps, and can stall it while the primal residual looks perfect.
#   Check the dual residual or the duality gap as well, and keep $\mu_{\max}$ small.
# - `solver="certified"` runs until it has a proof. Use it to study the *model*.
# - The optimum need not be the best classifier. To *classify*, choose the number of iterations by
#   validation.
#
# ## Exercises
#
# ### Exercise 6.1: the two residuals
#
# Return the Frobenius norms of the primal and the dual residual of equation (6.5), in that order.
# `old_AB` is the product of the factors one iteration earlier.


# %% tags=["exercise"]
def my_residuals(W: ndarray, AB: ndarray, old_AB: ndarray, mu: float) -> tuple:
    # Your code here.
    ...


check("6.1", my_residuals)

# %% [markdown]
# <details><summary>Hint</summary>
#
# For a matrix, `np.linalg.norm` gives the Frobenius norm. One residual asks whether the copies
# agree, and the other asks whether they are still being pulled somewhere.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_residuals(W, AB, old_AB, mu):
#     return np.linalg.norm(W - AB), mu * np.linalg.norm(AB - old_AB)
#
#
# check("6.1", my_residuals)
# ```
#
# </details>
#
# ### Exercise 6.2: the dual value
#
# Write equation (6.3). You may assume that `D` meets the two conditions, and that $\lambda_1 > 0$.


# %% tags=["exercise"]
def my_dual_value(D: ndarray, X: ndarray, y: ndarray, lambda1: float, lambda3: float) -> float:
    # Your code here.
    ...


check("6.2", my_dual_value)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `D[y, np.arange(len(y))]` picks the true class's entry from each column.
# `np.linalg.svd(..., compute_uv=False)` gives the singular values.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_dual_value(D, X, y, lambda1, lambda3):
#     sigma = np.linalg.svd(D @ X.T, compute_uv=False)
#     weights_part = np.sum(np.maximum(sigma - lambda3, 0) ** 2) / (2 * lambda1)
#     return -np.sum(D**2) / 2 - D[y, np.arange(len(y))].sum() - weights_part
#
#
# check("6.2", my_dual_value)
# ```
#
# </details>
#
# ### Exercise 6.3: when is the best W zero?
#
# In chapter 5, a large enough $\lambda_3$ pushed every singular value of $W$ to zero. Use duality
# to find the smallest $\lambda_3$ for which $W = 0$ is the optimum, and return it. Take
# $\lambda_2 = \infty$, so that $E = 0$.


# %% tags=["exercise"]
def my_critical_lambda3(X: ndarray, y: ndarray) -> float:
    # Your code here.
    ...


check("6.3", my_critical_lambda3)

# %% [markdown]
# <details><summary>Hint</summary>
#
# At $W = 0$ every score is 0, and step 5 gives the targets $H = Y - 1/c$. Take the residual as $D$,
# and compare the objective with equation (6.3). When are they equal?
#
# </details>
#
# <details><summary>Solution</summary>
#
# The residual is $D = 1/c - Y$, and the objective is $\frac{1}{2}\|D\|^2$. Each column of $D$ has
# squared length $1 - 1/c$, and its true class's entry is $-(1 - 1/c)$. So the first two terms of
# equation (6.3) also add up to $\frac{1}{2}\|D\|^2$. The floor meets the ceiling exactly when the
# last term is zero, which is when no singular value of $DX^\top$ exceeds $\lambda_3$.
#
# ```python
# def my_critical_lambda3(X, y):
#     Y = prox.one_hot(y)
#     D = 1 / len(Y) - Y
#     return np.linalg.svd(D @ X.T, compute_uv=False).max()
#
#
# check("6.3", my_critical_lambda3)
# ```
#
# </details>
#
# ## Check your understanding
#
# **1.** The objective is 12.0 and the dual value is 11.4. What do you know about the optimal value?
#
# <details><summary>Answer</summary>
#
# It lies between 11.4 and 12.0. The duality gap is 5%, so no solver can lower the objective by more
# than that.
#
# </details>
#
# **2.** The primal residual is $10^{-10}$. Has ADMM converged?
#
# <details><summary>Answer</summary>
#
# Not necessarily. A large $\mu$ forces the copies to agree wherever they are. Check the dual
# residual or the duality gap.
#
# </details>
#
# **3.** A new solver reaches a lower objective than the old one, and a lower test accuracy. Is one
# of the measurements wrong?
#
# <details><summary>Answer</summary>
#
# Both can be right. The objective is measured on the training samples. Stopping short of its
# optimum can act as regularisation, as it does on the faces.
#
# </details>
