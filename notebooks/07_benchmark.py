# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 7. Benchmark
#
# The paper says that LRSR-eLSR beats seven other methods on four sets of images. This notebook
# puts that to the test. By the end you will know how to compare classifiers so that the result
# means something, which of the paper's rankings hold, and how to enter a method of your own.
#
# **The route**
#
# - **Live.** A small study, run now, to see the protocol at work: splits, two ways to choose a
#   setting, paired differences, a confusion matrix, and a method of your own.
# - **Committed.** The full study on the paper's four data sets. It takes over an hour, so its rows are
#   stored with the project and only its tables are computed here. No parameter changes them.

# %% tags=["parameters"]
data = "digits"  # a named data set, or the path of your own
features = None  # in your own file, the variable that holds the samples
labels = None  # in your own file, the variable or column that holds the labels
resize = None  # for your own images, a size such as 32 or "28x23"
max_gb = 4.0  # refuse data larger than this
seed = 0  # chooses the splits
per_class = 20  # training samples a class
repeats = 3  # splits at each size
methods = "LRSReLSR,LSR,DLSR,ReLSR,FDLSR,KNeighborsClassifier"  # names, module:Class, or "all"
grid = None  # the settings to try for a module:Class, as JSON
experiments = "benchmark"  # or curves, pairs, ablation, corruption, or several
out = None  # a folder in which to keep and resume the live study
redo = None  # methods in that folder to fit anew
jobs = 1  # processes, or -1 for one a core
scheduler = None  # the address of a Dask cluster

# %%
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from elsr import run_study
from elsr.paths import COMMITTED_STUDY
from elsr.plots.benchmark import show_accuracy_against_time, show_differences
from elsr.plots.images import show_confusion
from elsr.plots.style import use_style
from elsr.study import comparison, verdicts
from elsr.study.claims import HOLDS, LIMITS
from elsr.study.runner import run_plan
from elsr.study.store import read_manifest, read_results
from elsr.study.tables import best_on_test, validated
from elsr.study.trials import PAPER_SIZES
from elsr.tutorial.display import as_text, finding, say, show_claims, show_table
from elsr.tutorial.live import plan_from_parameters, predictions

use_style()

# %% [markdown]
# ## Live: a small study
#
# A **split** draws a few training samples from each class at random and tests on the others. One
# split is a lottery, so we repeat it, and every method gets the same splits. Each method also has
# a **grid** of settings. A setting is fitted twice on each split:
#
# 1. on three quarters of the training samples, and scored on the last quarter, which gives its
#    *validation accuracy*;
# 2. on all the training samples, and scored on the test samples, which gives its *test accuracy*.

# %%
plan = plan_from_parameters(
    data=data, features=features, labels=labels, resize=resize, max_gb=max_gb,
    methods=methods, grid=grid, per_class=per_class, repeats=repeats,
    experiments=experiments, seed=seed, redo=redo, out=out,
)  # fmt: skip
scratch = TemporaryDirectory()
folder = Path(out or scratch.name).expanduser()
results = run_plan(plan, folder, jobs, scheduler, progress=out is not None)

dataset = plan.datasets[0]
live, manifest = comparison.benchmark_of(results, dataset.name), read_manifest(folder)
sizes = sorted(set(live.per_class))
say(
    f"The study holds {len(results):,} fits, of which {sum(results.status != 'ok')} failed. Below "
    f"are those on {as_text(dataset.name)}, with {', '.join(map(str, sizes))} samples a class."
)

# %% [markdown]
# The result is one table with a row a fit. Everything else is computed from such rows.

# %%
columns = ["repeat", "method", "setting", "validation_accuracy", "test_accuracy"]
show_table(live[columns].head(4).round(2), index=False)

# %% [markdown]
# ### Two ways to choose a setting
#
# **Validated** takes, on each split, the setting with the best validation accuracy. The test
# samples play no part in the choice, so this is the accuracy you could expect on new data. It is
# our headline. The table gives the mean and the standard deviation over the splits, in percent.

# %%
show_table(comparison.accuracy_table(live, manifest, validated), index=False)

# %% [markdown]
# **Best on test** takes the one setting with the best mean *test* accuracy. The paper mentions no
# validation set, so this seems to be what it does. Nobody can choose like that in practice, since
# it needs the answers to the test.

# %%
show_table(comparison.accuracy_table(live, manifest, best_on_test), index=False)

# %%
honest, peeking = (100 * choose(live).test_accuracy.mean() for choose in (validated, best_on_test))
say(f"Looking at the test samples moves the average method by {peeking - honest:+.1f} points.")

# %% [markdown]
# ### Paired differences
#
# Much of each ± above is the luck of the split, and that luck is shared: a hard split is hard for
# every method. So subtract *within* each split. For $k$ splits whose differences have mean
# $\bar d$ and standard deviation $s$, the 95% interval is
#
# $$\bar d \pm t \, \frac{s}{\sqrt{k}} \qquad (1)$$
#
# where $t$ is the 97.5% point of Student's distribution with $k - 1$ degrees of freedom. An
# interval that includes 0 leaves the order of two methods open. It covers the luck of the split
# within this data set, and says nothing about other data.

# %%
first = next(iter(plan.methods["benchmark"])).name
reference = "LRSReLSR" if "LRSReLSR" in set(live.method) else first
say(f"Each method minus {as_text(reference)}, in points, and the splits on which it was ahead:")
show_table(comparison.paired_table(live, manifest, reference), index=False)

# %% [markdown]
# ### The confusion matrix
#
# Count, for each true class, how often each label was given. The paper defines accuracy from this
# matrix (its equation 23), as the share of the counts that lie on the diagonal. Look away from the
# diagonal to see which classes are taken for each other.

# %%
truth, predicted = predictions(plan, live, first)
show_confusion(truth, predicted)
say(f"{as_text(first)} on the first split: {(truth == predicted).mean():.0%} lie on the diagonal.")

# %% [markdown]
# ### Add your own method
#
# Any scikit-learn classifier can enter, with a grid. Give it a folder that already holds a study,
# and only the newcomer is fitted. It receives the samples as they were loaded, so put any scaling
# into a pipeline. We work in a copy, to leave a kept study as it is.

# %%
copy = TemporaryDirectory()
my_folder = shutil.copytree(folder, copy.name, dirs_exist_ok=True)

# %%
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline

fisher = Pipeline([("pca", PCA(svd_solver="full")), ("lda", LinearDiscriminantAnalysis())])
mine = {"Fisher": (fisher, {"pca__n_components": [0.7, 0.8, 0.9]})}
options = {"per_class": sizes, "repeats": repeats, "seed": seed, "jobs": 1, "progress": False}
joined = run_study(dataset, methods=mine, out=my_folder, **options)
rows = comparison.benchmark_of(joined, dataset.name)
show_table(comparison.paired_table(rows, read_manifest(my_folder), "Fisher"), index=False)

# %% [markdown]
# Now the newcomer is the reference: a positive number is a method that beats it. On one of the
# paper's sets you need no earlier run at all. `run_study("yaleb", methods=mine, out="mine")`
# fits your method on the study's own splits and joins it to the committed rows. From a shell:
#
# ```sh
# elsr study --out mine --data yaleb --method my_module:MyClass --grid '{"C": [1, 10]}'
# elsr tables mine --reference MyClass
# ```
#
# ## Committed: the full study
#
# Nothing from here on is fitted now. The rows come from `elsr study`: four data sets, four sizes,
# and ten splits of each. MNIST draws from its training file and tests on its test file.

# %%
full, full_manifest = read_results(COMMITTED_STUDY), read_manifest(COMMITTED_STUDY)
benchmarks = {name: comparison.benchmark_of(full, name) for name in PAPER_SIZES}

# %% [markdown]
# ### The methods and their grids
#
# - `LRSReLSR` is the paper's method: 30 rounds of ADMM. `-certified` is the same model at its true
#   optimum (notebook 6), and `-top_rival` is the other reading of its step 5 (notebook 5).
# - The paper's seven rivals are `DLSR`, `ReLSR`, `LRDLSR`, `FDLSR`, `SNTSL`, `SALPL` and `CDPL`.
#   `LSR`, `ICSDLSR` and `LISStLSR` belong to the same family (notebook 4).
# - Logistic regression, plain nearest neighbour and `SVC` give perspective. Like the family, they
#   see each image at length 1.
# - `AutoLSR` (notebook 9) also transforms the pixels and may use a kernel, so it plays by other
#   rules. `AutoRidge` is its ridge stage alone, and `TransformedSVC` is `SVC` with its transforms.
#
# *Evidence* says how sure we are that a method is the published one: *checked* against its
# authors' results, a *standard* formula, or *rebuilt* from descriptions. A win over a rebuilt
# method says little about the original. Those marked † are costly, so they get four settings and
# 30 rounds.
#
# A grid is too narrow if its best setting lies at an end. The last column counts the cells (a data
# set at one size) where an end of the longest axis has the best mean validation accuracy, and says
# by how many points it beats the inside. Four settings cannot hold the best penalty of all four
# data sets on their inside, so the methods that have only four may be a little underrated. Where a
# grid has several parameters, their values are paired, and not all combined. So for
# `TransformedSVC`, whose twelve settings must cover eight transforms, a winning end of `gamma` can
# also be a winning transform, and a larger grid might serve it better.

# %%
show_table(comparison.grid_table(full, full_manifest), index=False)

# %% [markdown]
# ### Accuracy, validated
#
# The picture comes first. Each dot is a method's lead over LRSR-eLSR, averaged over the four sizes,
# with its interval. Blue marks the paper's seven rivals: for the paper to be right, the blue dots
# must lie left of the line.

# %%
show_differences(full)

# %%
for name, rows in benchmarks.items():
    say(f"**{name}**: validated test accuracy (%). " + comparison.LFW_NOTE * (name == "lfw"))
    show_table(comparison.accuracy_table(rows, full_manifest, validated), index=False)

# %% [markdown]
# ### Paired differences from LRSR-eLSR
#
# Each method minus LRSR-eLSR, validated, with interval (1) and its wins in the ten splits.

# %%
for name, rows in benchmarks.items():
    say(f"**{name}**: points above LRSR-eLSR. " + comparison.LFW_NOTE * (name == "lfw"))
    show_table(comparison.paired_table(rows, full_manifest).drop(columns="Settings"), index=False)

# %% [markdown]
# ### Accuracy, best on test
#
# In these four tables alone, **the test data chose the setting**, one for each cell.

# %%
for name, rows in benchmarks.items():
    say(f"**{name}**: best-on-test accuracy (%). " + comparison.LFW_NOTE * (name == "lfw"))
    show_table(comparison.accuracy_table(rows, full_manifest, best_on_test), index=False)

# %% [markdown]
# ### Accuracy against time
#
# Up and to the left is better. The time is that of one fit, its factorisation included. The
# search through the grid is not counted, except for `AutoLSR` and `AutoRidge`, whose one fit is
# their search. Plain nearest neighbour fits nothing and is left out.

# %%
show_accuracy_against_time(full)

# %% [markdown]
# ### The verdicts
#
# A claim **holds** if the means meet its rule. It **does not hold** if a 95% interval rules it
# out, and is otherwise **inconclusive**. P1 to P4 are judged on the paper's own terms, best on
# test, with the validated result beside it. A figure such as "−0.50 [−0.80, −0.20] on FDLSR at 15"
# is LRSR-eLSR's lead, with its interval, in the comparison that is hardest on the claim.

# %%
claims = verdicts.judge(full, verdicts.ABOUT_RANKING)
show_claims(claims)
say(LIMITS)

# %% [markdown]
# Would the verdicts differ if we solved the model exactly, or read its step 5 the other way?

# %%
readings = verdicts.verdicts_by_reading(full, verdicts.ABOUT_RANKING)
show_table(readings, index=False)
say(verdicts.changes(readings))

# %%
means = 100 * validated(full.query("experiment == 'benchmark'")).pivot_table(
    "test_accuracy", ["dataset", "per_class"], "method"
)
over_ridge = means.LRSReLSR - means.LSR
held = [claim.name for claim in claims if claim.verdict == HOLDS]
finding(
    f"Of the paper's {len(claims)} claims about how LRSR-eLSR ranks among its rivals, "
    f"{', '.join(held) or 'none'} held in our study. On four data sets at four sizes, its lead "
    f"over tuned ridge regression runs from {over_ridge.min():+.1f} to {over_ridge.max():+.1f} "
    f"points, and averages {over_ridge.mean():+.1f}.",
    ranking_claims_held=len(held),
    mean_lead_over_ridge=over_ridge.mean(),
)

# %% [markdown]
# ### Where a real gain comes from
#
# `AutoLSR` against the best of the other methods, its own ridge stage aside, validated. A negative
# lead is a cell that it loses.

# %%
leads = comparison.leads(full[full.method != "AutoRidge"], "AutoLSR")
show_table(leads, index=False)
gains = means.sub(means.LRSReLSR, axis=0).mean()
finding(
    "Better features matter more than a better loss. Against LRSR-eLSR in our study, the "
    f"self-tuning AutoLSR averages {gains.AutoLSR:+.1f} points, and its ridge stage alone "
    f"{gains.AutoRidge:+.1f}. A support vector machine averages {gains.SVC:+.1f}, or "
    f"{gains.TransformedSVC:+.1f} with AutoLSR's pixel transforms.",
    auto_mean_gain=gains.AutoLSR,
    auto_smallest_lead=leads.Lead.min(),
)

# %% [markdown]
# ## Recap
#
# - Give every method the same splits and a grid that covers its good region.
# - Choose settings on validation data. A table chosen on test data must say so.
# - Compare within each split, and read the interval before the mean.
# - A study is a table of fits. Adding a method adds rows, and changes none.
#
# ## Exercises
#
# **1.** Write the validated choice yourself: for each size, split and method in `live`, find the
# best validation accuracy. Check it against `validated`.
#
# <details><summary>Solution</summary>
#
# ```python
# keys = ["per_class", "repeat", "method"]
# best = live.groupby(keys).validation_accuracy.max().dropna()
# assert best.equals(validated(live).set_index(keys).validation_accuracy)
# ```
#
# </details>
#
# **2.** Compute interval (1) for ridge (`LSR`) minus LRSR-eLSR on `yaleb` at 10 a class, and check
# it against the library. How much wider is it if you forget that the splits are paired?
#
# <details><summary>Solution</summary>
#
# ```python
# from scipy import stats
#
# from elsr.study.tables import Difference
#
# cell = comparison.by_split(validated(benchmarks["yaleb"])).loc[10]
# d, t = cell.LSR - cell.LRSReLSR, stats.t.ppf(0.975, len(cell) - 1)
# paired = t * d.std() / len(d) ** 0.5
# unpaired = t * ((cell.LSR.var() + cell.LRSReLSR.var()) / len(d)) ** 0.5
# print(f"unpaired, the interval is {unpaired / paired:.1f} times as wide")
# assert abs(100 * (d.mean() + paired) - Difference.of(d).high) < 1e-6
# ```
#
# </details>
