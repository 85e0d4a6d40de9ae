# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 3. Optimisers
#
# Notebook 2 walked down the cost $J$ in thousands of small steps. Better optimisers reach the
# bottom of the same bowl in hundreds, or in ten. Here we learn what they know that gradient
# descent does not, how to call them, and how to compare them fairly.
#
# **The route.** A problem with two weights shows why descent is slow. On it we learn to call
# SciPy's `minimize`, and fall into each trap that the blog warns of. Then six methods race on real
# data, first under one stopping rule and then at SciPy's defaults. Last, we judge the blog's three
# claims.

# %% tags=["parameters"]
data = "ex3"  # a named data set, or a path
lam = 0.1  # the strength of the penalty on the weights
race_class = None  # the label of the class to race on; None takes the largest
max_iter = 1000  # the most steps that a method takes in the race
learning_rate = 1.0  # gradient descent's step size
steps = 10000  # how many steps gradient descent takes in the blog's run
seed = 0  # for every random choice
features = None  # in your own file, the variable that holds the samples
labels = None  # in your own file, the variable or column that holds the labels
resize = None  # bring your own images to one size, such as 32 or "32x24"
max_gb = 4.0  # refuse data that need more memory than this

# %%
import warnings
from itertools import islice
from time import thread_time

import numpy as np
from scipy.optimize import minimize

from elsr import OneVsAllLogistic, load_dataset
from elsr.core.logistic import cost, cost_and_gradient, gradient, log_loss, sigmoid, with_ones
from elsr.core.optimizers import CONVERGED, SCIPY_METHODS, descend, gradient_descent
from elsr.models import checks
from elsr.plots.optimizers import show_paths, show_race
from elsr.plots.style import use_style
from elsr.tutorial import blog
from elsr.tutorial.display import as_text, finding, say, show_claims, show_source, show_table
from elsr.tutorial.exercise import prepare
from elsr.tutorial.race import Race

use_style()
checks.at_least(0, lam=lam)
checks.positive(learning_rate=learning_rate)
checks.counting(steps=steps, max_iter=max_iter)

# %%
dataset = load_dataset(data, features=features, labels=labels, resize=resize, max_gb=max_gb)
exercise = prepare(dataset, seed)
raced = exercise.find_class(race_class)
say(exercise.summary)

# %% [markdown]
# ## Why descent is slow
#
# We start with a problem small enough to draw: six samples of one feature, and so two weights.
# `toy` holds what `cost` and `gradient` need besides $\theta$: the samples, the targets and
# $\lambda$.

# %%
toy = (with_ones(np.arange(1.0, 7.0)), np.array([0.0, 0, 1, 0, 1, 1]), 0.1)
start = np.zeros(2)

# %% [markdown]
# The gradient says which way is down, but not how soon the ground will curve up again. That is in
# the **Hessian**, the matrix of second derivatives. As $\sigma' = \sigma(1 - \sigma)$,
# differentiating notebook 2's gradient once more gives
#
# $$H = \frac{1}{m} X^\top \mathrm{diag}(w) \, X + \frac{\lambda}{m} \mathrm{diag}(0, 1, \dots, 1), \qquad w_i = \sigma(z_i)(1 - \sigma(z_i)) \qquad (1)$$


# %%
def hessian(theta: np.ndarray, X: np.ndarray, t: np.ndarray, lam: float) -> np.ndarray:
    p = sigmoid(X @ theta)
    penalised = np.arange(len(theta)) > 0
    return ((X.T * (p * (1 - p))) @ X + lam * np.diag(penalised)) / len(X)


np.linalg.eigvalsh(hessian(start, *toy)).round(3)

# %% [markdown]
# The eigenvalues are the curvatures along the bowl's axes, and here one is nearly 90 times the
# other: the bowl is a narrow valley. Descent's step must be short enough for the steep sides, and
# is then far too short for the gentle floor. The steps that it needs grow in proportion to this
# ratio, the **condition number**.
#
# **Newton's method** uses the curvature. Near $\theta$ the cost is close to the quadratic
# $J + d^\top \nabla J + \frac{1}{2} d^\top H d$ in the move $d$, so it jumps to that quadratic's
# lowest point:
#
# $$H d = -\nabla J, \qquad \theta \leftarrow \theta + d \qquad (2)$$

# %%
by_newton = [start]
for _ in range(4):
    theta = by_newton[-1]
    by_newton.append(theta - np.linalg.solve(hessian(theta, *toy), gradient(theta, *toy)))
print(*(f"{np.abs(gradient(theta, *toy)).max():.0e}" for theta in by_newton), sep=" → ")

# %% [markdown]
# Those are the gradient's largest entries, step by step. Once Newton's method is near, each step
# about doubles the number of zeros. The price is the Hessian, which has a row and a column for
# every weight. SciPy's methods avoid it, and infer the curvature from gradients alone:
#
# | Method | How it allows for curvature | What it stores, for $n$ weights |
# |---|---|---|
# | CG, conjugate gradients | Mixes the last direction into the new one, so as not to undo its work | A few vectors |
# | BFGS | Estimates the inverse of $H$ from how the gradient has changed | An $n \times n$ matrix |
# | L-BFGS-B | The same, from the last ten changes only | About twenty vectors |
# | TNC, truncated Newton | Solves (2) roughly, finding each product $Hv$ from a difference of gradients | A few vectors |
#
# Each also searches along its direction for a good step, so there is no learning rate to choose.

# %%
by_descent = [theta[0] for theta, _ in islice(descend(toy[0], toy[1][None], toy[2], 0.7), 41)]
by_bfgs = [start]
minimize(cost, start, toy, "BFGS", gradient, tol=1e-3, callback=by_bfgs.append)
paths = {"Descent": by_descent, "BFGS": by_bfgs, "Newton": by_newton}
show_paths(lambda theta: cost(theta, *toy), paths)

# %% [markdown]
# All start from (0, 0), and the star is the optimum. Descent spends its steps zigzagging across
# the valley. BFGS learns the valley's direction in a few steps; Newton's method knows it from
# the first.
#
# ## How to call `minimize`
#
# Give it the cost as `fun`, a starting point, the gradient as `jac`, and whatever else those two
# need as `args`.

# %%
result = minimize(fun=cost, x0=start, args=toy, method="TNC", jac=gradient)
print(result.success, result.x.round(2), f"{result.fun:.4f}")

# %% [markdown]
# The blog lists the ways in which this call goes wrong. Let us make each happen, so that you know
# the message when you meet it. `attempt` repeats the good call with some of its arguments changed.


# %%
def attempt(**changes: object) -> None:
    call = {"fun": cost, "x0": start, "args": toy, "method": "CG", "jac": gradient} | changes
    try:
        print("θ =", minimize(**call).x.round(2))
    except (TypeError, ValueError, AttributeError) as error:
        print(f"{type(error).__name__}: {error}")


attempt()

# %% [markdown]
# **1. Extra data goes in `args`.** SciPy supplies only $\theta$ itself.

# %%
attempt(args=())

# %% [markdown]
# **2. `fun` and `jac` take the same arguments.** Both receive all of `args`, needed or not.

# %%
attempt(jac=lambda theta, X, t: gradient(theta, X, t, 0.1))

# %% [markdown]
# **3. $\theta$ comes first.** Otherwise the weights arrive under the name `X`, and the message is
# about shapes, far from the cause.

# %%
attempt(fun=lambda X, t, theta, lam: cost(theta, X, t, lam))

# %% [markdown]
# **4. The cost is one number.** Here we forget to take the mean of the losses.

# %%
attempt(fun=lambda theta, X, t, lam: log_loss(X @ theta, t))

# %% [markdown]
# **5. $\theta$ and the gradient have shape `(n,)`.** Columns of shape `(n, 1)`, a habit from
# MATLAB, will not do for either.

# %%
attempt(x0=start[:, None])
attempt(jac=lambda *arguments: gradient(*arguments)[:, None])

# %% [markdown]
# **6. The result is not the answer.** It is a record of the run. The weights are in `result.x`,
# and `result.success` says whether to trust them.

# %%
try:
    cost(result, *toy)
except ValueError as error:
    print(f"ValueError: {error}")

# %% [markdown]
# Two more traps are not on the blog's list, and they are worse, as they raise no error. MATLAB
# files hold their labels as a column. Subtract a column of targets from a flat array of scores, and
# NumPy **broadcasts** them into a square, which pairs every score with every target. The optimiser
# then solves the wrong problem perfectly well: compare this $\theta$ with the right one above.

# %%
t_column = toy[1][:, None]
attempt(fun=lambda theta, X, t, lam: log_loss(X @ theta, t_column).mean(), jac=None)

# %% [markdown]
# And TNC, alone of the four, does not know the option `maxiter`. It warns and carries on. Its own
# cap is `maxfun`, which counts evaluations.

# %%
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    uncapped = minimize(cost, start, toy, "TNC", gradient, options={"maxiter": 1})
print(*(warning.message for warning in caught), "| more than one step:", uncapped.nit > 1)

# %% [markdown]
# One saving before we race. The cost and the gradient both begin with the scores $X\theta$. With
# `jac=True`, SciPy takes the two from one function, and we call each use of it an **evaluation**.

# %%
show_source(cost_and_gradient)

# %% [markdown]
# ## A race under one rule
#
# A method can always look quick by stopping early. So all six start from $\theta = 0$ and stop by
# the same rule, when no entry of the gradient exceeds $10^{-6}$, and we plot their whole progress.
# We measure the work in evaluations, which barely depend on the computer, and in seconds, which
# include what a method does between evaluations.
#
# The sixth runner is the library's Newton's method. Like TNC, it solves (2) only roughly, from
# products $Hv$. Each of those costs about as much as a gradient, so we count it as an evaluation.

# %%
widest = np.sort(np.argsort(-exercise.X.var(axis=0), kind="stable")[:400])
race = Race(exercise.X[:, widest], exercise.T[raced], lam, max_iter)
rate, class_name = exercise.safe_rate(learning_rate, lam), as_text(exercise.classes[raced])
cut = len(widest) < exercise.X.shape[1]
say(
    f"The race is for class {class_name} against the rest, with at most {max_iter:,} steps each. "
    f"Descent's learning rate is {rate:g}"
    + (", lowered to one that is sure to descend here." if rate < learning_rate else ".")
    + (" BFGS is slow on wide data, so we keep the 400 features that vary most." if cut else "")
    + (" At λ = 0 there may be no optimum, so a long Newton run stands in." if lam == 0 else "")
)

# %%
tol = 1e-6
one_rule = {"descent": race.descent(rate, tol)}
one_rule |= {method: race.scipy(method, tol) for method in SCIPY_METHODS}
one_rule["Newton"] = race.newton(tol)
show_race(one_rule, race.optimum)

# %% [markdown]
# Lower and further left is better, and both axes are logarithmic. Look for a curve that moves to
# the right between the panels: that method spends its time on something other than evaluations.
# With hundreds of weights BFGS does, on its $n \times n$ matrix.
#
# A run's **status** says why it ended. It has *converged* if it met the rule, is *out of steps* if
# it met the cap first, has *stalled* if it could find no lower point, and has *diverged* if its
# cost was rising. The counts shift a little between computers, as rounding errors differ.

# %% tags=["nbval-ignore-output"]
show_table(race.table(one_rule))

# %%
curvatures = np.linalg.eigvalsh(hessian(race.best, race.X, race.t, lam))
is_bowl = curvatures[0] > 1e-12 * curvatures[-1]
condition = f"about {float(f'{curvatures[-1] / curvatures[0]:.1g}'):,.0f}" if is_bowl else "vast"
statuses = "; ".join(f"{name}, {run.status}" for name, run in one_rule.items())
say(
    f"The statuses are: {statuses}. At the optimum, this problem's condition number is {condition}."
)

# %% [markdown]
# ## The same race at SciPy's defaults
#
# Most people, like the blog, call `minimize` without setting a tolerance. Each method then stops by
# a rule of its own. CG and BFGS wait for a gradient under $10^{-5}$; L-BFGS-B and TNC also stop
# when the cost has nearly ceased to fall. Descent and Newton's method have no SciPy defaults, so
# their curves are those from above.

# %%
defaults = one_rule | {method: race.scipy_defaults(method) for method in SCIPY_METHODS}
show_race(defaults, race.optimum)

# %% tags=["nbval-ignore-output"]
show_table(race.table(defaults))

# %% [markdown]
# Compare the heights of the dots. SciPy's four follow much the same paths, but each gets off
# at its own level, so "success" does not mean the same thing twice. A bare timing of these calls
# mixes up how fast a method is with how soon it is content.
#
# ## All the classes
#
# Now we train the whole classifier as the blog does, with TNC at its defaults, a class at a time.

# %%
X, began = with_ones(exercise.X), thread_time()
zero = np.zeros(X.shape[1])
results = [minimize(cost_and_gradient, zero, (X, t, lam), "TNC", jac=True) for t in exercise.T]
tnc_seconds, by_tnc = thread_time() - began, np.array([result.x for result in results])
tnc_accuracy = exercise.accuracy(by_tnc)
say(f"TNC labels {tnc_accuracy:.2%} of the training samples rightly.")

# %% [markdown]
# `OneVsAllLogistic` offers every method of this notebook through its `solver` argument. Its
# default is Newton's method, which it makes cheap in four ways:
#
# 1. It trains all classes together, so one pass over the data serves them all. A class that has
#    finished drops out.
# 2. It solves (2) by conjugate gradients, which need only the products $Hv$. When those begin to
#    add up, it speeds them with a factorisation of a rough $H$.
# 3. That rough $H$ is built from the doubtful samples. By (1), a sample that the model is sure of
#    has $w_i \approx 0$, and adds almost nothing.
# 4. It finds directions in single precision. The gradient, which decides where it stops, stays in
#    double precision, so the answer loses nothing.

# %%
began = thread_time()
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    model = OneVsAllLogistic(lam=lam, solver="newton").fit(exercise.X, exercise.y)
newton_seconds, best = thread_time() - began, np.column_stack([model.intercept_, model.coef_])
apart = np.abs(cost(by_tnc, X, exercise.T, lam) - cost(best, X, exercise.T, lam)).max()
finding(
    f"On {as_text(dataset.name)}, logistic regression trained by SciPy's TNC labels "
    f"{tnc_accuracy:.2%} of its training samples rightly, and by Newton's method "
    f"{exercise.accuracy(best):.2%}. Their costs "
    + ("agree to 1e-4 in every class." if apart < 1e-4 else f"differ by up to {apart:.0e}.")
    + (" Newton's method stopped short of its tolerance." if caught else ""),
    tnc_training_accuracy=tnc_accuracy,
    newton_training_accuracy=exercise.accuracy(best),
)

# %% tags=["nbval-ignore-output"]
say(
    f"TNC took {tnc_seconds:.2f} s, and {sum(result.nfev for result in results):,} evaluations "
    f"in all. Newton's method took {newton_seconds:.2f} s, and {model.n_iter_} steps."
)

# %% [markdown]
# ## The blog's claims
#
# The blog makes three claims that we can test. They are about its own data and settings, and under
# any others they read "not applicable". Seconds depend on the computer, so we judge speed by
# evaluations, and ask for a clear margin. The first claim needs the blog's long descent once more,
# with its products in single precision as in notebook 2.

# %%
same_problem = exercise.is_the_blogs and lam == blog.LAM
same_descent = same_problem and (learning_rate, steps) == (blog.LEARNING_RATE, blog.STEPS)
descent_accuracy = None
if same_descent:
    fit = gradient_descent(X.astype("float32"), exercise.T, lam, learning_rate, steps, tol=0)
    descent_accuracy = exercise.accuracy(fit.theta)

# %%
counts = {method: defaults[method].evaluations[-1] for method in SCIPY_METHODS}
all_finished = all(defaults[method].status.startswith(CONVERGED) for method in SCIPY_METHODS)
b1 = blog.claim_b1(descent_accuracy)
b2 = blog.claim_b2(tnc_accuracy if same_descent else None, np.mean([r.nfev for r in results]))
b3 = blog.claim_b3(counts if same_problem and all_finished else None)
show_claims([b1, b2, b3])
if same_problem and all_finished:
    finding(
        f"The blog ranks SciPy's optimisers with TNC first, CG next, and BFGS and L-BFGS last. "
        f"Counting evaluations of the cost on class {class_name}, {b3.figure}. "
        f"Verdict on that ranking: {b3.verdict}."
    )

# %% [markdown]
# Evaluations are not the only fair measure. By the clock BFGS also pays for its matrix, and TNC's
# evaluations buy it a different final cost from the others'. The second race's table has all three
# columns, so you can judge B3 by whichever matters to you.
#
# ## Recap
#
# - Descent is slow when the cost curves much more in some directions than in others.
# - Newton's method corrects for curvature with the Hessian. CG, BFGS, L-BFGS-B and TNC infer it
#   from gradients.
# - `minimize` wants a flat $\theta$ as the first argument, a single number as the cost, and the
#   rest in `args`. Read its status before you use its `x`.
# - Compare optimisers by distance from the optimum against work, under one stopping rule.
# - With $\lambda > 0$ there is one optimum, whoever finds it. A better optimiser saves time; a
#   better classifier needs a different cost. Notebook 4 starts on that.
#
# ## Exercises
#
# **1.** Find the product $Hv$ as TNC does, from the gradients at $\theta$ and at $\theta + hv$.
# Check it against `hessian` on the toy.
#
# <details><summary>Solution</summary>
#
# ```python
# def hessian_times(v, theta, h=1e-7):
#     return (gradient(theta + h * v, *toy) - gradient(theta, *toy)) / h
#
#
# v, point = np.array([1.0, -2.0]), np.array([-1.0, 0.5])
# assert np.allclose(hessian_times(v, point), hessian(point, *toy) @ v, atol=1e-5)
# ```
#
# </details>
#
# **2.** Far from the optimum, the quadratic is a poor guide and the full step (2) can overshoot.
# Write a Newton's method that halves its step until the cost falls, and start it from (5, 5). Check
# it against `OneVsAllLogistic`.
#
# <details><summary>Solution</summary>
#
# ```python
# theta = np.array([5.0, 5.0])
# for _ in range(30):
#     move = -np.linalg.solve(hessian(theta, *toy), gradient(theta, *toy))
#     while cost(theta + move, *toy) > cost(theta, *toy):
#         move /= 2
#     theta = theta + move
#
# library = OneVsAllLogistic(lam=toy[2]).fit(toy[0][:, 1:], toy[1])
# assert np.allclose(theta, [library.intercept_[1], library.coef_[1, 0]], atol=1e-4)
# ```
#
# </details>
#
# **3.** The toy's valley is narrow because its feature is always positive, so that the weight and
# the bias do nearly the same job. Subtract the feature's mean. What happens to the condition number
# at the start, and to the steps that `gradient_descent` needs?
#
# <details><summary>Solution</summary>
#
# The condition number falls from nearly 90 to 3, and the steps fall several times over. The lowest
# cost stays the same, because the unpenalised bias absorbs the shift.
#
# ```python
# samples, targets, strength = toy
# centred = samples - [0, samples[:, 1].mean()]
# assert np.linalg.cond(hessian(start, centred, targets, strength)) < 3.1
#
# slow, quick = (
#     gradient_descent(version, targets[None], strength, 0.7, 10_000, tol=1e-6)
#     for version in (samples, centred)
# )
# assert quick.steps < slow.steps / 3
# ```
#
# </details>
