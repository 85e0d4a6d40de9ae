"""The bundled digits, and the course's 20×20 images that follow from them."""

import numpy as np
from numpy import ndarray

from elsr.datasets.dataset import Dataset
from elsr.paths import DATA


def cubic_weights() -> ndarray:
    """The 20×28 weights that shrink a line of 28 pixels to 20, each row yet to be scaled to sum 1.

    New pixel j is centred at 1.4 (j + ½) − ½, and old pixel i gets Keys' cubic kernel (a = −½) of
    its distance from there, over 1.4. That is t/7 for a whole t, so 686 times the kernel is whole.
    """
    weights = np.zeros((20, 28))
    for j in range(20):
        for i in range(-3, 31):
            t = abs(5 * i - 7 * j - 1)
            near = 3 * t**3 - 35 * t**2 + 686
            far = -(t**3) + 35 * t**2 - 392 * t + 1372
            edge = min(max(i, 0), 27)  # Weight that falls off the image goes to its edge.
            weights[j, edge] += near if t <= 7 else far if t < 14 else 0
    return weights


def shrink_digits(images: ndarray) -> ndarray:
    """MNIST's 28×28 bytes as the course's 20×20 images."""
    weights = cubic_weights()
    sums = weights.sum(axis=1)
    # Whole numbers until the one division, so every machine gets the same bits.
    return weights @ images @ weights.T / (255 * np.outer(sums, sums))


def _bundled() -> tuple[ndarray, ndarray]:
    with np.load(DATA / "digits.npz") as bundle:
        return bundle["images"], bundle["labels"].astype(np.int64)


def load_digits() -> Dataset:
    images, labels = _bundled()
    return Dataset(images.reshape(-1, 784) / 255, labels, (28, 28), name="digits")


def load_ex3() -> Dataset:
    images, labels = _bundled()
    X = shrink_digits(images).reshape(-1, 400)
    return Dataset(X, np.where(labels == 0, 10, labels), (20, 20), name="ex3")
