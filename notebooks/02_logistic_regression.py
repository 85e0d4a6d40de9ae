# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 2. Logistic regression
#
# How well can a weighted sum of pixels recognise a digit? We build the classic answer from
# nothing, train it, and check it against a published run to eight decimals. That run comes from
# *the blog*, a Chinese-language post that ports exercise 3 of Andrew Ng's machine learning course
# to Python.
#
# **The route.** A score becomes a probability, and a probability gets a cost. We find the cost's
# gradient, first with loops and then with matrices, and check it. Gradient descent trains every
# class at once, and we compare the result with the blog's. Last, we look at what the model has
# learnt, and ask what the blog does not: how well does it do on samples that it has never seen?

# %% tags=["parameters"]
data = "ex3"  # a named data set, or a path
lam = 0.1  # the strength of the penalty on the weights
learning_rate = 1.0  # gradient descent's step size
steps = 10000  # how many steps gradient descent takes
seed = 0  # for every random choice
features = None  # in your own file, the variable that holds the samples
labels = None  # in your own file, the variable or column that holds the labels
resize = None  # bring your own images to one size, such as 32 or "32x24"
max_gb = 4.0  # refuse data that need more memory than this

# %%
import warnings
from timeit import repeat

import numpy as np
import pandas as pd

from elsr import OneVsAllLogistic, load_dataset
from elsr.core.logistic import cost, gradient, log_loss, penalty, sigmoid, with_ones
from elsr.core.optimizers import descend, is_falling
from elsr.datasets.splits import hold_out, subsample
from elsr.models import checks
from elsr.plots.images import show_confusion, show_images
from elsr.plots.logistic import show_accuracy_against_lam, show_descent, show_sigmoid_and_loss
from elsr.plots.style import use_style
from elsr.tutorial import blog
from elsr.tutorial.display import as_text, finding, say, show_claims, show_source, show_table
from elsr.tutorial.exercise import prepare

use_style()
checks.at_least(0, lam=lam)
checks.positive(learning_rate=learning_rate)
checks.counting(steps=steps)

# %%
dataset = load_dataset(data, features=features, labels=labels, resize=resize, max_gb=max_gb)
exercise = prepare(dataset, seed)
say(exercise.summary)

# %% [markdown]
# ## One question a class
#
# Logistic regression answers a yes-or-no question. To choose among $c$ classes we ask $c$
# questions ("is it a 1?", "is it a 2?", and so on), train one model for each, and believe the most
# confident. This is **one-vs-all**.
#
# A model gives the sample $x$ a **score** $z = \theta_0 + \theta_1 x_1 + \dots + \theta_d x_d$.
# If we put a constant $x_0 = 1$ in front of every sample, the **bias** $\theta_0$ is a weight like
# the others, and the score is just $z = x^\top \theta$. So `X` has a sample in each row, behind a
# column of ones. `T` has a row of **targets** for each class: 1 for its samples, 0 for the rest.

# %%
X, T = with_ones(exercise.X), exercise.T
m = len(X)
X.shape, T.shape

# %% [markdown]
# ## From a score to a cost
#
# A score can be any number. The **sigmoid** squeezes it between 0 and 1, where we can read it as
# the probability of "yes":
#
# $$\sigma(z) = \frac{1}{1 + e^{-z}} \qquad (1)$$

# %%
show_source(sigmoid)
sigmoid(np.array([-2.0, 0.0, 2.0])).round(3)

# %% [markdown]
# A good model gives a high probability to the right answer. Its **loss** on a sample is minus the
# logarithm of that probability: $-\log \sigma(z)$ if the target $t$ is 1, and
# $-\log(1 - \sigma(z))$ if it is 0. One formula covers both cases, and (1) makes it shorter:
#
# $$\ell(z, t) = -t \log \sigma(z) - (1 - t) \log(1 - \sigma(z)) = \log(1 + e^z) - t z \qquad (2)$$

# %%
show_sigmoid_and_loss()

# %% [markdown]
# On the left, a score of 0 means even odds. On the right, a confident right answer costs almost
# nothing, while a confident wrong one costs about as much as the score is large.
#
# Neither form of (2) is safe to type in as it stands. Past $z = 37$, $\sigma(z)$ rounds to 1 and
# the first form takes the logarithm of 0; past $z = 710$, the second overflows. The library uses
# $\log(1 + e^z) = \max(z, 0) + \log(1 + e^{-|z|})$, whose exponential is never above 1. Here are
# the first form and the library's on three wrong answers, each more confident than the last.

# %%
show_source(log_loss)
z = np.array([1.0, 40.0, 1000.0])
with np.errstate(divide="ignore"):
    print("as written:", np.round(-np.log(1 - sigmoid(z)), 3))
print("log_loss:  ", log_loss(z, t=0).round(3))

# %% [markdown]
# The **cost** of the weights $\theta$ is the mean loss over the $m$ samples, plus a **penalty** on
# large weights:
#
# $$J(\theta) = \frac{1}{m} \sum_{i=1}^m \ell(x_i^\top \theta, t_i) + \frac{\lambda}{2m} \sum_{j=1}^d \theta_j^2 \qquad (3)$$
#
# Why penalise? Suppose that some pixel has ink in just one training image. The loss alone would
# drive that pixel's weight towards infinity, to be ever surer of that one image. The penalty, or
# **regularisation**, makes each weight earn its size, and $\lambda$ (`lam` in the code) sets the
# price. The bias goes free, since it only says how common the class is.
#
# We know one value in advance. At $\theta = 0$ every probability is one half, so the cost must be
# $\log 2 = 0.6931$.

# %%
show_source(penalty, cost)
t, zero = T[0], np.zeros(X.shape[1])
print(f"{cost(zero, X, t, lam):.4f}")

# %% [markdown]
# ## The gradient, by loops and by matrices
#
# The derivative of $\log(1 + e^z)$ is $\sigma(z)$. So the slope of the loss (2) is
# $\sigma(z) - t$, the prediction minus the truth, which we call the **error**. The weight
# $\theta_j$ enters sample $i$'s score multiplied by $x_{ij}$, and the chain rule gives
#
# $$\frac{\partial J}{\partial \theta_j} = \frac{1}{m} \sum_{i=1}^m (\sigma(x_i^\top \theta) - t_i) \, x_{ij} + \frac{\lambda}{m} \theta_j \qquad (4)$$
#
# without the last term when $j = 0$. Here is (4), symbol for symbol.


# %%
def gradient_by_loops(theta: np.ndarray, X: np.ndarray, t: np.ndarray, lam: float) -> np.ndarray:
    m, weights = X.shape
    slope = np.zeros(weights)
    for i in range(m):
        error = sigmoid(sum(X[i, j] * theta[j] for j in range(weights))) - t[i]
        for j in range(weights):
            slope[j] += error * X[i, j] / m
    for j in range(1, weights):
        slope[j] += lam * theta[j] / m
    return slope


# %% [markdown]
# Each of the two sums is a matrix product in disguise. Summing over $j$ for every sample is
# $X\theta$. Summing over $i$ for every weight is $X^\top$ times the vector of errors:
#
# $$\nabla J = \frac{1}{m} X^\top (\sigma(X\theta) - t) + \frac{\lambda}{m} (0, \theta_1, \dots, \theta_d)^\top \qquad (5)$$
#
# The code keeps $\theta$ and the errors as rows, so its products are the transposes of these. That
# has a reward: give `theta` and `t` a row for each class, and the same lines serve all classes.

# %%
show_source(gradient)

# %% [markdown]
# Do the two forms agree? We try random weights, on few enough samples for the loops to be quick.

# %%
few = subsample(exercise.y, 100_000 // X.shape[1], seed)
theta = np.random.RandomState(seed).normal(scale=0.1, size=X.shape[1])
trial = (theta, X[few], t[few], lam)
np.allclose(gradient_by_loops(*trial), gradient(*trial), rtol=1e-10, atol=1e-12)

# %% tags=["nbval-ignore-output"]
loops = min(repeat(lambda: gradient_by_loops(*trial), number=1, repeat=3))
matrices = min(repeat(lambda: gradient(*trial), number=1, repeat=30))
say(
    f"On {len(few):,} samples the loops take {1000 * loops:.2f} ms and the matrices "
    f"{1000 * matrices:.3f} ms, which is {loops / matrices:,.0f} times as fast. The arithmetic is "
    "the same; the matrix form does it in compiled code."
)

# %% [markdown]
# ### A gradient check
#
# Both forms come from one derivation, so they would share a slip in it. An independent test uses
# the cost alone. Move a small distance $h$ each way along a direction $v$; the slope that we
# measure should be the one that the gradient predicts:
#
# $$\frac{J(\theta + h v) - J(\theta - h v)}{2h} \approx v^\top \nabla J(\theta) \qquad (6)$$

# %%
h, directions = 1e-5, np.random.RandomState(seed + 1).normal(size=(4, len(theta)))
ahead, behind = cost(theta + h * directions, X, t, lam), cost(theta - h * directions, X, t, lam)
measured, predicted = (ahead - behind) / (2 * h), directions @ gradient(theta, X, t, lam)
show_table(pd.DataFrame({"measured": measured, "predicted": predicted}).round(6), index=False)
np.allclose(measured, predicted, rtol=1e-6)

# %% [markdown]
# ## Gradient descent
#
# The gradient points uphill, so we step the other way, again and again. The **learning rate**
# $\alpha$ sets the size of the step:
#
# $$\theta \leftarrow \theta - \alpha \nabla J(\theta) \qquad (7)$$
#
# $J$ is convex, a bowl with no false bottoms, so small enough steps always lead towards the best
# weights.

# %%
show_source(descend)

# %%
rate, last = exercise.safe_rate(learning_rate, lam), exercise.affordable_steps(steps)
say(
    f"We take {last:,} steps at α = {rate:g}."
    + (" That rate is lowered to one that is sure to descend here." if rate < learning_rate else "")
    + (f" The full {steps:,} would be slow on data of this size." if last < steps else "")
)

# %% [markdown]
# This is the slow cell. Nearly all its time goes on the gradient's two products, so we hand them
# `X` in single precision, which halves it. The weights and the costs stay in double precision. We
# keep the weights from a few of the steps along the way.

# %%
kept = {*np.geomspace(1, last, 40).round(), last - 1, blog.STEPS_IN_LISTING}
walk = zip(range(last + 1), descend(X.astype("float32"), T, lam, rate), strict=False)
with np.errstate(over="ignore", invalid="ignore"):  # too large a rate overflows
    path = {step: weights for step, (weights, _) in walk if step in kept}
    costs = {step: cost(weights, X, T, lam) for step, weights in path.items()}
    accuracies = {step: exercise.accuracy(weights) for step, weights in path.items()}

# %% [markdown]
# To see how far it got, we need the bottom of the bowl. `OneVsAllLogistic` finds it by Newton's
# method, the subject of the next notebook.


# %%
def train(X: np.ndarray, y: np.ndarray, lam: float) -> OneVsAllLogistic:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = OneVsAllLogistic(lam=lam, tol=1e-10).fit(X, y)
    for warning in caught:
        print(warning.message)
    return model


model = train(exercise.X, exercise.y, lam)
best = np.column_stack([model.intercept_, model.coef_])
optimum = cost(best, X, T, lam).mean()

# %%
taken = [step for step in path if step > 0]
curves = np.array([costs[step] for step in taken]), [accuracies[step] for step in taken]
show_descent(taken, *curves, optimum)
descending = is_falling([path[last - 1], path[last]], X, T, lam)
if descending:
    say(
        f"The steps are on a logarithmic axis, so equal widths cost ever more work. The mean cost "
        f"ends at {costs[last].mean():.4f}, against {optimum:.4f} at the dotted line. Descent "
        f"labels {accuracies[last]:.2%} of the training samples rightly, and the optimum "
        f"{exercise.accuracy(best):.2%}."
    )
else:
    say(f"**The cost rises: descent overshoots at α = {rate:g}.** Lower `learning_rate`.")

# %% [markdown]
# Why not take longer steps? Because a step that is too long crosses the bowl and lands higher up
# the other side. `OneVsAllLogistic(solver="gd")` runs the same descent, and says so if it happens.

# %%
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    OneVsAllLogistic(solver="gd", learning_rate=100, max_iter=20).fit(exercise.X, exercise.y)
print(caught[0].message if caught else "On these data, even that rate converges.")

# %% [markdown]
# ## Do we match the blog?
#
# The blog takes 10,000 steps at $\alpha = 1$ and $\lambda = 0.1$, and prints each class's final
# cost to eight decimals. To match those digits, we have to repeat two of its slips. It prints the
# cost from *before* its last step, and its cost wrongly penalises the bias too. (Its gradient does
# not, so the weights are right.)

# %%
settings = (lam, rate, last) == (blog.LAM, blog.LEARNING_RATE, blog.STEPS)
as_in_blog = exercise.is_the_blogs and settings
if as_in_blog:
    as_printed = costs[last - 1] + blog.bias_penalty(path[last - 1], m, lam)
    columns = {"our J": costs[last], "with both slips": as_printed, "the blog": blog.DESCENT_COSTS}
    table = pd.DataFrame(columns, index=exercise.classes).map("{:.8f}".format)
    show_table(table.rename_axis(columns="class"))
    matches = (table["with both slips"] == table["the blog"]).sum()
    comparison = f"{matches} of the blog's {len(table)} printed costs match ours to eight decimals."
else:
    comparison = "The comparison with the blog is not applicable: the data or settings differ."

# %%
finding(
    f"On {as_text(dataset.name)}, one-vs-all logistic regression labels {accuracies[last]:.2%} of "
    f"its training samples rightly after {last:,} steps of gradient descent"
    f"{'' if descending else ', which overshoots at this learning rate'}. {comparison}",
    descent_training_accuracy=accuracies[last],
    descent_steps=last,
)
show_claims([blog.claim_b1(accuracies[last] if as_in_blog else None)])

# %% [markdown]
# ### Two more errata
#
# If you read the blog beside this notebook, two other things may trip you up. Its listing says
# 2,000 steps, although its results come from 10,000. And its matrix form of $J$ has the wrong sign
# on the second term of (2). Our test at $\theta = 0$ catches that one at once.

# %%
if as_in_blog:
    say(f"The listing's 2,000 steps reach only {accuracies[blog.STEPS_IN_LISTING]:.2%}.")
p = sigmoid(X @ zero)
right, wrong = (np.mean(-t * np.log(p) + sign * (1 - t) * np.log(1 - p)) for sign in (-1, 1))
say(f"At θ = 0 the right sign gives {right:.4f}, which is log 2. The wrong one gives {wrong:.4f}.")

# %% [markdown]
# ## What has it learnt?
#
# A class has one weight for each feature. When the features are pixels, its weights are a picture.
# We draw them twice: at our $\lambda$, and then under a heavy penalty, $\lambda = 100$.

# %%
for fit in (model, train(exercise.X, exercise.y, 100)):
    show_images(fit.coef_[:10], dataset.image_shape, titles=fit.classes_[:10], signed=True)
if dataset.image_shape is None:
    say("These features are not pixels, so there is no picture to draw.")
else:
    say(
        "A bright pixel on red votes for the class named above, and one on blue votes against it. "
        "A light penalty leaves speckle, fitted to a few samples. A heavy one keeps only the broad "
        "regions where the class *differs* from the rest."
    )

# %% [markdown]
# ## Samples that it has never seen
#
# So far we have marked the model on the very samples that it learnt from, as the blog does (and
# says). That flatters it. For a fair mark we **hold out** a fifth of each class, train on the
# rest, and test on the part held out.

# %%
seen, unseen = hold_out(exercise.y, 0.2, seed)
if len(unseen) == 0:
    raise ValueError("No sample can be held out: every class has only one.")
training, held_out = ((exercise.X[rows], exercise.y[rows]) for rows in (seen, unseen))
fair = train(*training, lam)
finding(
    f"Trained to its optimum at λ = {lam:g} on {len(seen):,} samples, logistic regression labels "
    f"{fair.score(*training):.1%} of those rightly, and {fair.score(*held_out):.1%} of "
    f"{len(unseen):,} samples that it has not seen.",
    logistic_training_accuracy=fair.score(*training),
    logistic_held_out_accuracy=fair.score(*held_out),
)

# %% [markdown]
# A **confusion matrix** shows where the mistakes fall. Each row is a true class and each column a
# predicted one, so everything off the diagonal is a mistake.

# %%
truth, guess = held_out[1], fair.predict(held_out[0])
show_confusion(truth, guess)
mistakes = np.flatnonzero(guess != truth)
if len(mistakes):
    pairs = (
        pd.DataFrame({"truth": truth, "guess": guess}).iloc[mistakes].groupby(["truth", "guess"])
    )
    actual, mistaken = map(as_text, pairs.size().idxmax())
    say(
        f"The commonest mistake is to label class {actual} as class {mistaken}: "
        f"{pairs.size().max()} of the {len(mistakes)}."
    )
else:
    say("Here there is nothing off the diagonal.")

# %%
confidence = fair.predict_proba(held_out[0]).max(axis=1)
worst = mistakes[np.argsort(-confidence[mistakes])][:20]
titles = [f"{truth[i]} → {guess[i]}" for i in worst]
show_images(held_out[0][worst], dataset.image_shape, titles=titles)
if len(worst) and dataset.image_shape:
    say(
        "These are the mistakes that it was surest of, titled *truth → guess*. Would you have made "
        "them? One weight a pixel cannot tell that a shape has merely shifted or tilted."
    )

# %% [markdown]
# ### How strong a penalty?
#
# With too small a $\lambda$, the model is free to learn the accidents of its training samples: it
# **overfits**. With too large a one, it cannot learn even the pattern. Training accuracy reveals
# only the second fault.

# %%
models = {value: train(*training, value) for value in 10.0 ** np.arange(-3, 4)}
marks = {value: (fit.score(*training), fit.score(*held_out)) for value, fit in models.items()}
sweep = pd.DataFrame.from_dict(marks, orient="index", columns=["training", "held out"])
show_accuracy_against_lam(sweep)
peak, weakest = sweep["held out"].idxmax(), sweep.iloc[0]
say(
    f"Watch the distance between the curves. At λ = {weakest.name:g} the model scores "
    f"{weakest['training']:.1%} in training and {weakest['held out']:.1%} held out. The held-out "
    f"curve is highest at λ = {peak:g}, with {sweep['held out'].max():.1%}. That figure is a "
    "little hopeful, as we picked it after looking: a fair test of it needs fresh samples."
)

# %% [markdown]
# ## Recap
#
# - One-vs-all trains a yes-or-no model for each class, and predicts the class with the top score.
# - The cost is the mean of $\log(1 + e^z) - tz$ plus a penalty. Its gradient is $X^\top$ times
#   the errors, plus the penalty's pull: two matrix products serve every class.
# - Check a gradient against differences of the cost before you trust it.
# - Only held-out samples say how good a model is, and which $\lambda$ suits it.
# - Gradient descent is simple, but each further gain takes many more steps. Notebook 3 does better.
#
# ## Exercises
#
# **1.** Write the cost (3) for one class with a loop over the samples, using the first form of the
# loss (2). Check it against `cost` on `trial`.
#
# <details><summary>Solution</summary>
#
# ```python
# def cost_by_loop(theta, X, t, lam):
#     total = lam / 2 * np.sum(theta[1:] ** 2)
#     for x, target in zip(X, t):
#         z = x @ theta
#         total -= target * np.log(sigmoid(z)) + (1 - target) * np.log(sigmoid(-z))  # 1 − σ(z)
#     return total / len(X)
#
#
# assert np.isclose(cost_by_loop(*trial), cost(*trial))
# ```
#
# </details>
#
# **2.** Write `predict(weights, X)`, which takes a row of weights for each class and returns a
# label for each sample. Do you need the sigmoid? Check it against `model.predict`, using `best`.
#
# <details><summary>Solution</summary>
#
# No: the sigmoid only ever rises, so the top score is also the top probability.
#
# ```python
# def predict(weights, X):
#     return exercise.classes[np.argmax(X @ weights.T, axis=1)]
#
#
# assert np.array_equal(predict(best, X), model.predict(exercise.X))
# ```
#
# </details>
#
# **3.** At the optimum the gradient is zero. What does its entry for the bias then say about the
# mean of a class's probabilities over the training samples? Check your answer on `best`.
#
# <details><summary>Solution</summary>
#
# With $x_{i0} = 1$ and no penalty, (4) says that the errors sum to zero. So the mean probability
# equals the class's share of the samples, whatever $\lambda$ is.
#
# ```python
# mean_probability = sigmoid(best @ X.T).mean(axis=1)
# assert np.allclose(mean_probability, T.mean(axis=1), atol=1e-4)
# ```
#
# </details>
