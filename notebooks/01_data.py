# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 1. Data
#
# A linear classifier never sees a picture. It sees a matrix $X$ with one sample in each row, and a
# vector $y$ with one label for each row. This notebook goes from a file to those two arrays, and
# back to pictures, so that you can check by eye what the later notebooks are fed.
#
# The route:
#
# 1. the data set that this report runs on;
# 2. a MATLAB file, written and read back;
# 3. why its digits come out transposed;
# 4. all 5,000 digits in one picture;
# 5. why the digit 0 is class 10;
# 6. how the 20×20 digits follow from MNIST.
#
# Parts 2 to 6 always use the digits of exercise 3 in Andrew Ng's Machine Learning course, which we
# call `ex3`. The next notebook follows a blog post that ports that exercise to Python.

# %%
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat, savemat

from elsr import load_dataset
from elsr.datasets.digits import cubic_weights, shrink_digits
from elsr.plots.images import show_images, show_picture
from elsr.plots.style import use_style
from elsr.tutorial.display import as_text, finding, say, show_source, show_table

use_style()

# %% tags=["parameters"]
data = "ex3"  # a named set, or the path of your own file or folder
features = None  # the variable or columns that hold the features, if in doubt
labels = None  # the variable or column that holds the labels, if in doubt
resize = None  # a new size for images, such as 32 or "48x32"
max_gb = 4.0  # larger data are refused

# %% [markdown]
# ## The data set
#
# `load_dataset` takes a name or a path. Whatever the source, it returns $n$ samples of $d$ features
# as an $n \times d$ matrix `X`, and their $n$ labels as `y`.

# %%
dataset = load_dataset(data, features=features, labels=labels, resize=resize, max_gb=max_gb)
dataset.X.shape, dataset.y.shape

# %% [markdown]
# Look at the classes before you trust any accuracy. Always answering with the largest class takes
# no learning at all, so that is the score to beat.

# %%
classes, firsts, sizes = np.unique(dataset.y, return_index=True, return_counts=True)
n, d = dataset.X.shape
shape = dataset.image_shape
kind = f"images of {shape[0]}×{shape[1]} pixels" if shape else f"samples of {d:,} features"
each = f"{sizes.min():,}" if np.ptp(sizes) == 0 else f"{sizes.min():,} to {sizes.max():,}"
finding(
    f"The data set {as_text(dataset.name)} has {n:,} {kind}, in {len(classes)} classes of {each}. "
    f"Always guessing the largest class would be right {sizes.max() / n:.1%} of the time.",
    n_samples=n,
    n_features=d,
    n_classes=len(classes),
)

# %%
test_rows = 0 if dataset.is_test is None else dataset.is_test.sum()
say(
    f"Its values run from {dataset.X.min():.4g} to {dataset.X.max():.4g}. "
    + (f"Its source sets {test_rows:,} samples aside for testing. " if test_rows else "")
    + " ".join(map(as_text, dataset.notes))
)

# %%
shown = firsts[:20]
if shape:
    say(f"Here is one image from each of {len(shown)} classes, below its label.")
    show_images(dataset.X[shown], shape, titles=dataset.y[shown])
else:
    say("These samples are not images. Here is how the first one of each class begins.")
    show_table(pd.DataFrame(dataset.X[shown, :6], index=dataset.y[shown]))

# %% [markdown]
# ## A MATLAB file
#
# The course hands out its digits as `ex3data1.mat`, and many research data sets come in the same
# format. A `.mat` file is a set of named arrays. We write one in the course's layout; the next part
# explains the `swapaxes`.

# %%
ex3 = load_dataset("ex3")
upright = ex3.X.reshape(5000, 20, 20)

folder = tempfile.TemporaryDirectory()
path = Path(folder.name) / "ex3data1.mat"
savemat(path, {"X": upright.swapaxes(1, 2).reshape(5000, 400), "y": ex3.y[:, None]})

# %% [markdown]
# SciPy's `loadmat` reads it back as a dictionary. Names that begin with two underscores describe
# the file, and the others are its variables.

# %%
variables = loadmat(path)
{name: value.shape for name, value in variables.items() if not name.startswith("__")}

# %% [markdown]
# MATLAB has no one-dimensional arrays, so `y` arrives as a column. That is a trap. NumPy compares a
# column with a flat vector by pairing every entry of one with every entry of the other, and raises
# no error. Score a *perfect* prediction both ways:

# %%
X, column = variables["X"], variables["y"]
y = column.ravel()
for truth in (column, y):
    matches = y == truth
    print(f"labels {truth.shape}: compared as {matches.shape}, accuracy {matches.mean():.0%}")

# %% [markdown]
# So flatten labels with `ravel` as soon as you have read them.
#
# ## Why the digits come out transposed
#
# Each row of `X` has 400 numbers, for a 20×20 image. Reshape one row of each class, and draw it.

# %%
show_images(X[::500], (20, 20), titles=y[::500])

# %% [markdown]
# Every digit is mirrored in its diagonal. There are two ways to lay a matrix out in a line. NumPy
# goes along each row, as C does; MATLAB goes down each column, as Fortran does.

# %%
tiny = np.array([[1, 2, 3], [4, 5, 6]])
print("NumPy: ", tiny.ravel())
print("MATLAB:", tiny.ravel(order="F"))

# %% [markdown]
# The file was flattened by columns, and we refilled it by rows, so each column became a row. One
# transpose of each image undoes that.

# %%
images = X.reshape(5000, 20, 20).swapaxes(1, 2)
show_images(images[::500], (20, 20), titles=y[::500])

# %% [markdown]
# Now they stand upright. Only our eyes needed this. The classifiers in these notebooks treat all
# features alike, so reordering the pixels of every image just reorders the weights.
#
# `load_dataset` takes both steps for you, the `ravel` and the transpose, and says what it did.

# %%
loaded = load_dataset(path)
folder.cleanup()
print(*loaded.notes, sep="\n")
np.array_equal(loaded.X, images.reshape(5000, 400)) and np.array_equal(loaded.y, y)

# %% [markdown]
# ## All 5,000 digits in one picture
#
# Fifty rows of a hundred digits make a picture of 1000×2000 pixels, and it takes no loop. Give each
# pixel four indices: its digit's row and column in the grid, and its own row and column in that
# digit. Then bring the two row indices together, and merge each pair.

# %%
grid = images.reshape(50, 100, 20, 20)  # grid row, grid column, pixel row, pixel column
montage = grid.swapaxes(1, 2).reshape(1000, 2000)
show_picture(montage, width=9)

# %% [markdown]
# The ten bands show that the file is sorted by class. Splitting it into its first 4,000 rows and
# its last 1,000 would test on 8s and 9s after training on neither, so our splits draw rows at
# random from each class.
#
# ## Why the digit 0 is class 10
#
# The top band holds the zeros, yet their label is 10.

# %%
show_table(pd.DataFrame([y[::500]], index=["label"]).rename_axis(columns="digit"))

# %% [markdown]
# MATLAB counts from 1. The exercise keeps the classifier for class $k$ in row $k$ of a matrix, and
# there is no row 0, so the zeros take the first free number. In Python the same labels invite an
# error of one: `argmax` returns a position from 0 to 9, which is not a label. The safe habit is to
# keep the sorted labels, and to index them.

# %%
known = np.unique(y)
scores = np.array([0.1, 0.0, 0.2, 0.0, 0.0, 0.3, 0.0, 0.1, 0.0, 0.9])
print(f"the best score is at position {scores.argmax()}, which is class {known[scores.argmax()]}")

# %% [markdown]
# Every classifier in this library does so, with its `classes_`. Your labels come back as you gave
# them, be they numbers or names.
#
# ## From MNIST to the course's digits
#
# MNIST, by LeCun, Cortes and Burges, has 28×28 images whose pixels are whole numbers from 0 to 255.
# Our set `digits` is the first 500 of each digit in its training file, divided by 255.

# %%
large = load_dataset("digits").X.reshape(5000, 28, 28)
show_images(large[::500], (28, 28), titles=range(10))

# %% [markdown]
# These are the same ten digits as above, only sharper: the course's images are these, shrunk.
# Shrinking is linear. Each of 20 new pixels in a line is a weighted mean of the 28 old ones, so a
# $20 \times 28$ matrix $R$ shrinks the columns of an image $A$, and its transpose shrinks the rows:
#
# $$A_{20 \times 20} = R \, A_{28 \times 28} \, R^\top \qquad (1)$$
#
# The weight of an old pixel depends on its distance $x$ from the new one, counted in new pixels,
# through Keys' cubic kernel. It is zero from a distance of 2, and nearer than that it is
#
# $$k(x) = \frac{3}{2} x^3 - \frac{5}{2} x^2 + 1 \quad (x \le 1), \qquad
#   k(x) = -\frac{1}{2} x^3 + \frac{5}{2} x^2 - 4 x + 2 \quad (1 < x < 2). \qquad (2)$$
#
# The library computes (2) and (1) in whole numbers, and divides once at the end.

# %%
show_source(cubic_weights, shrink_digits)

# %% [markdown]
# Scale each row of the weights to sum to 1, and you have $R$. New pixel 10 comes from these:

# %%
R = cubic_weights() / cubic_weights().sum(axis=1, keepdims=True)
sources = pd.DataFrame([R[10]], index=["weight"]).rename_axis(columns="old pixel")
show_table(sources.loc[:, R[10] != 0].round(3))

# %% [markdown]
# The negative weights keep edges sharp. They also overshoot beside a stroke, which is why these
# images have pixels below 0 and above 1, and why their background is drawn a dark grey.

# %%
small = R @ large @ R.T
print(f"(1) gives the file's images: {np.allclose(small, images, rtol=0, atol=1e-12)}")
print(f"pixels run from {small.min():.4f} to {small.max():.4f}")

# %% [markdown]
# That checks (1) against our own file, since the course's is not ours to hand out. The stronger
# evidence comes in the next notebook: trained on these images, gradient descent arrives at the ten
# costs that the blog printed from the course's file.
#
# ## Recap
#
# - A data set is an $n \times d$ matrix with a sample in each row, and $n$ labels.
# - From a MATLAB file, flatten the labels and transpose each image. `load_dataset` does both.
# - A position in a vector of scores is not a label: look it up in the sorted classes.
# - `ex3` is 5,000 MNIST digits, shrunk by $R A R^\top$, sorted by class, with 10 for the digit 0.
#
# ## Exercises
#
# **1.** Turn row 1234 of `X` into an upright image with one `reshape` and no transpose. Check it
# against the library's `ex3`.
#
# <details><summary>Solution</summary>
#
# ```python
# image = X[1234].reshape(20, 20, order="F")
# assert np.array_equal(image, ex3.X[1234].reshape(ex3.image_shape))
# ```
#
# </details>
#
# **2.** Cut `montage` back into its 5,000 images, without a loop.
#
# <details><summary>Solution</summary>
#
# ```python
# # Split each axis in two, then put the two grid indices first.
# tiles = montage.reshape(50, 20, 100, 20).swapaxes(1, 2).reshape(5000, 400)
# assert np.array_equal(tiles, ex3.X)
# ```
#
# </details>
#
# **3.** Since (1) is linear, one $400 \times 784$ matrix takes a flattened MNIST image to a
# flattened course image. Build it from `R`, and check it against `ex3`. What does that say about a
# linear classifier on the small images?
#
# <details><summary>Solution</summary>
#
# ```python
# # The Kronecker product. Weights w on the small images score as weights M.T @ w do on the
# # large ones, so shrinking gives a linear classifier nothing that it could not already express.
# M = np.kron(R, R)
# assert np.allclose(large.reshape(5000, 784) @ M.T, ex3.X)
# ```
#
# </details>
