# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 12. Project: referee this paper
#
# **Study time:** about 120 minutes.
#
# Before a journal prints a paper, it asks a **referee** whether the evidence supports the
# conclusions. You are now that referee. A manuscript has arrived with three conclusions, and its
# authors have shared the results of every fit. All their figures are right. Your task is to find
# out what the bias, retuning and the distance do to their conclusions, and to write a report.
#
# You need chapters 7 and 8, and a little pandas. The manuscript is made up, but its results are
# those of our full study, so this project has no parameters and fits nothing.

# %% tags=["hide-input"]
import json

import numpy as np
import pandas as pd
from scipy import stats

from elsr.study.analysis import committed_rows
from elsr.tutorial import check, show_table

# %% [markdown]
# ## The evidence
#
# Each row is one setting of one method, fitted on one split. A split is named by its `dataset`,
# `per_class` and `repeat`. A method whose name has `-pixels` in it sees plain pixels, and the
# others see images of length 1.

# %%
split = ["dataset", "per_class", "repeat"]
columns = ["experiment", *split, "method", "setting", "validation_accuracy", "test_accuracy"]
rows = committed_rows().query("status == 'ok'")[columns]

wanted = rows.experiment.isin(["benchmark", "ablation", "retuning", "distance"])
rows = rows[wanted]
show_table(rows.groupby("experiment").method.agg(fits="size", methods="nunique"))

# %% [markdown]
# You will need two tools, both from chapter 7. The first keeps, for each split and method, the
# setting that did best on the validation samples. The second subtracts two methods within each
# split. Where several settings tie, this version simply keeps the first, so its figures can differ
# a little from chapter 7's.


# %%
def chosen(rows: pd.DataFrame) -> pd.DataFrame:
    best_first = rows.sort_values("validation_accuracy", ascending=False, kind="stable")
    return best_first.drop_duplicates([*split, "method"])


def lead(rows: pd.DataFrame, first: str, second: str) -> pd.Series:
    """By how many points the first method beats the second, in each repeat."""
    accuracy = 100 * rows.pivot_table("test_accuracy", split, "method")
    return (accuracy[first] - accuracy[second]).groupby("repeat").mean()


def in_words(differences: pd.Series) -> str:
    half = stats.t.ppf(0.975, len(differences) - 1) * differences.sem()
    return f"{differences.mean():+.1f} ± {half:.1f} points"


# %% [markdown]
# ## The manuscript
#
# > **Conclusion 1.** On COIL-20, ReLSR beats LRSR-eLSR. So the noise term and the low-rank term do
# > harm.

# %%
objects = rows.query("experiment == 'benchmark' and dataset == 'coil20'")
print(in_words(lead(chosen(objects), "ReLSR-pixels", "LRSReLSR-pixels")))

# %% [markdown]
# > **Conclusion 2.** On MNIST, LRSR-eLSR is far worse without its ridge term. So no other penalty
# > can do that term's job.

# %%
ablation = rows.query("experiment == 'ablation' and dataset == 'mnist' and method == 'LRSReLSR'")
setting = pd.DataFrame(map(json.loads, ablation.setting), index=ablation.index)
has_others = np.isfinite(setting.lambda2) & (setting.lambda3 > 0)
ablation = ablation.assign(method=np.where(setting.lambda1 == 0, "without", "with"))[has_others]
print(in_words(lead(ablation, "without", "with")))

# %% [markdown]
# > **Conclusion 3.** On Yale B, LRSR-eLSR beats ReLSR. So it learns the better projection.
#
# The `distance` experiment tries two rules for finding the nearest neighbour. The authors used the
# one called `nn`, which first scales the scores to length 1.

# %%
faces = rows.query("experiment == 'distance' and dataset == 'yaleb'")
faces = faces.assign(rule=[json.loads(text)["rule"] for text in faces.setting])
print(in_words(lead(chosen(faces[faces.rule == "nn"]), "LRSReLSR-pixels", "ReLSR-pixels")))

# %% [markdown]
# Each figure is clear of zero. But each conclusion begins with "so", and claims more than was
# measured. Before you go on, write down one other explanation for each figure. Then see what else
# the authors ran:

# %%
for name in ["benchmark", "retuning"]:
    methods = rows.method[(rows.experiment == name) & rows.method.str.startswith("LRSReLSR")]
    print(f"{name}:", ", ".join(sorted(set(methods))))
print("distance:", ", ".join(sorted(set(faces.rule))))

# %% [markdown]
# ## Exercises
#
# Each answer is a series with one difference per repeat, as `lead` returns. Give it to `in_words`
# to see its interval.
#
# ### Exercise 12.1: the bias
#
# ReLSR has a bias, and LRSR-eLSR has none. Find ReLSR's lead on COIL-20 over an LRSR-eLSR that has
# one, on pixels.

# %% tags=["exercise"]
lead_with_bias = ...

check("12.1", lead_with_bias)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Change one name in the cell under conclusion 1.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# lead_with_bias = lead(chosen(objects), "ReLSR-pixels", "LRSReLSR-pixels-bias")
# print(in_words(lead_with_bias))
# check("12.1", lead_with_bias)
# ```
#
# </details>
#
# ### Exercise 12.2: retuning
#
# In the `retuning` experiment, each model chooses its remaining penalties again. On MNIST, with
# images of length 1, find the accuracy without the ridge term minus that of the full model.

# %% tags=["exercise"]
change_after_retuning = ...

check("12.2", change_after_retuning)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The ridge term's penalty is `lambda1`. Pick the rows first, and then let `chosen` validate.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# retuning = rows.query("experiment == 'retuning' and dataset == 'mnist'")
# change_after_retuning = lead(chosen(retuning), "LRSReLSR-no_lambda1", "LRSReLSR")
# print(in_words(change_after_retuning))
# check("12.2", change_after_retuning)
# ```
#
# </details>
#
# ### Exercise 12.3: the distance
#
# Find LRSR-eLSR's lead over ReLSR on Yale B, on pixels, when both use plain Euclidean distance.

# %% tags=["exercise"]
lead_with_euclidean = ...

check("12.3", lead_with_euclidean)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Pick the rule before you call `chosen`. Otherwise validation chooses the rule too.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# euclidean = chosen(faces[faces.rule == "euclidean"])
# lead_with_euclidean = lead(euclidean, "LRSReLSR-pixels", "ReLSR-pixels")
# print(in_words(lead_with_euclidean))
# check("12.3", lead_with_euclidean)
# ```
#
# </details>
#
# ## Does it hold elsewhere?
#
# The authors chose one data set and one scale for each conclusion. A referee asks what the others
# show. Here is conclusion 1's comparison on all of them, with the number of repeats that ReLSR won.


# %%
def on_each_data_set(rows: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    table = {}
    for name, its_rows in chosen(rows).groupby("dataset"):
        differences = lead(its_rows, first, second)
        won = f"{(differences > 0).sum()} of {len(differences)}"
        table[name] = {"Lead": in_words(differences), "Repeats won": won}
    return pd.DataFrame(table).T


benchmark = rows.query("experiment == 'benchmark'")
by_scale = {
    "Pixels": on_each_data_set(benchmark, "ReLSR-pixels", "LRSReLSR-pixels"),
    "Length 1": on_each_data_set(benchmark, "ReLSR", "LRSReLSR"),
}
show_table(pd.concat(by_scale, names=["Scale", "Data set"]))

# %% [markdown]
# Where a lead is smaller in size than the number after its ±, these splits cannot say which method
# is better. Use the same function on your own three comparisons.
#
# ## Your report
#
# Write a page for the editor. For each conclusion:
#
# 1. say what was measured, and what else could explain it;
# 2. give the result of your own analysis, with its interval;
# 3. repeat that analysis on the other three data sets and at the other scale, and say whether it
#    comes out the same;
# 4. rewrite the conclusion so that it says no more than its evidence.
#
# End with your advice, which is to accept, revise or reject, and with one experiment that you would
# still like to see.
#
# ## Check your understanding
#
# **1.** The manuscript's figures were all right. What was wrong with it?
#
# <details><summary>Answer</summary>
#
# Each conclusion named a cause that the experiment had not singled out. Something else differed
# between the two sides, or had been fixed without a test.
#
# </details>
#
# **2.** A control takes a gap from 0.9 ± 0.2 points to 0.0 ± 0.1. Does that prove the two methods
# equal?
#
# <details><summary>Answer</summary>
#
# No experiment can prove that. It shows that on these data any gap that remains is about a tenth of
# a point or less.
#
# </details>
#
# **3.** You tried many analyses of the same rows, and report the three that were most striking.
# What must your report say?
#
# <details><summary>Answer</summary>
#
# That you chose them after seeing the results. Intervals allow for the luck of the splits, but not
# for a search among analyses.
#
# </details>
