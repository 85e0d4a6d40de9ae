# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 7. Benchmark
#
# This chapter compares the methods in your study. It reads the stored results and fits nothing.
#
# Every method had the same random splits into training and test samples. On each split, a quarter
# of the training samples was held back to choose the method's setting. The test accuracy of that
# setting is called *validated*.

# %% tags=["parameters"]
study = "study"  # the folder that elsr study wrote
reference = "LRSReLSR"  # the method that the others are compared with

# %% tags=["hide-input"]
from elsr.plots.style import use_style
from elsr.tutorial.display import finding, say
from elsr.tutorial.own_study import OwnStudy

use_style()
own = OwnStudy.read(study, reference)
say(own.contents())

# %% [markdown]
# ## How accurate is each method?

# %% tags=["hide-input"]
sentence, metrics = own.standing()
finding(sentence, reference=reference, **metrics)
own.show_differences()
own.show_tables("accuracy_", "_validated")

# %% [markdown]
# The tables below choose each method's setting on the test samples, as many papers do. Nobody can
# do that in practice, so they flatter every method, and most of all those with large grids.

# %% tags=["hide-input"]
own.show_tables("accuracy_", "_best_on_test", folded=True)

# %% [markdown]
# ## Are the differences more than luck?
#
# A paired test subtracts two methods' accuracies within each split. Its p-value is the chance of so
# large a mean difference if the methods were equally good. Among many tests, some would pass by
# luck, so Holm's correction raises the p-values to allow for their number.

# %% tags=["hide-input"]
own.show_tables("tests_")
own.show_tables("paired_", "_validated", folded=True)

# %% [markdown]
# Friedman's test asks whether any of the methods differ, from their ranks alone (Demšar, 2006).

# %% tags=["hide-input"]
own.show(own.figures.ranking())

# %% [markdown]
# ## What did each method cost, and was its grid wide enough?
#
# If the best setting often lies at an end of a grid, a better one may lie beyond. Add values to
# `--grid` and run the study again: only the new ones are fitted.

# %% tags=["hide-input"]
own.show_tables("running_times")
own.show_tables("grids", folded=True)
