import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from elsr import AutoLSR, OneVsAllLogistic, PatchFeatures, load_dataset


def literal_features(image, whitening, filters):
    """One pixel, cell and filter at a time, from the description in chapter 10."""
    image = np.sign(image) * np.sqrt(np.abs(image))
    image = (image - image.mean()) / image.std()
    height, width, _ = image.shape
    maps = np.empty((height, width, 2 * len(filters)))
    for row, column in np.ndindex(height, width):
        rows = np.clip(np.arange(row - 2, row + 3), 0, height - 1)
        columns = np.clip(np.arange(column - 2, column + 3), 0, width - 1)
        patch = image[rows][:, columns].transpose(2, 0, 1).ravel()
        patch = (patch - patch.mean()) / np.sqrt(patch.var() + 0.01)
        dots = filters @ (whitening @ patch)
        maps[row, column] = np.maximum(np.r_[dots, -dots] - 1, 0)
    features = []
    for i, j in np.ndindex(6, 6):
        down = (np.arange(height) + 0.5 - (i + 0.5) * height / 6) / (height / 12)
        across = (np.arange(width) + 0.5 - (j + 0.5) * width / 6) / (width / 12)
        weights = np.exp(-(down[:, None] ** 2 + across**2) / 2)
        features.append(np.sqrt(np.tensordot(weights, maps, 2) / weights.sum()))
    return np.concatenate(features)


@pytest.mark.parametrize("shape", [(9, 13), (8, 7, 3)])
def test_the_features_are_those_of_a_literal_version(shape):
    X = np.random.default_rng(0).normal(size=(30, np.prod(shape)))
    fitted = PatchFeatures(shape, n_filters=5).fit(X)
    slow = literal_features(X[29].reshape(*shape[:2], -1), fitted.whitening_, fitted.filters_)
    assert slow.any() and np.allclose(fitted.transform(X)[29], slow, atol=2e-3)


def test_the_scale_of_the_pixels_does_not_matter_and_a_flat_image_has_no_features():
    X = load_dataset("digits").X[::250]
    fitted = PatchFeatures((28, 28), n_filters=8).fit(X)
    assert np.allclose(fitted.transform(X), fitted.transform(255 * X), atol=2e-3)
    assert not fitted.transform(np.full((1, 784), 0.3)).any()


@pytest.mark.parametrize("shape", [(5, 5), 784, (28, 28, 1, 1), (3, 28, 28), None])
def test_a_shape_that_does_not_fit_is_refused(shape):
    with pytest.raises(ValueError, match="image_shape"):
        PatchFeatures(shape).fit(np.ones((3, 784)))


def test_patch_features_win_on_digits_and_raise_the_accuracy():
    digits = load_dataset("digits")
    train, test = (digits.X[::50], digits.y[::50]), (digits.X[1::10], digits.y[1::10])
    model = AutoLSR((28, 28)).fit(*train)
    assert model.chosen_[0].transform == "patch features"
    assert model.score(*test) > AutoLSR().fit(*train).score(*test) + 0.03


def uneven(seed):
    y = np.repeat([0, 1], [480, 20])
    return np.random.default_rng(seed).normal(size=(500, 4)) + 0.8 * y[:, None], y


def test_balanced_weights_find_the_rare_class():
    X_test, y_test = map(np.concatenate, zip(*map(uneven, range(1, 9)), strict=True))
    plain, weighted = (
        balanced_accuracy_score(y_test, AutoLSR(None, weight).fit(*uneven(0)).predict(X_test))
        for weight in (None, "balanced")
    )
    assert weighted > max(0.72, plain + 0.1)


def test_balanced_logistic_regression_is_scikit_learns():
    X, y = uneven(0)
    ours = OneVsAllLogistic(lam=1.0, class_weight="balanced").fit(X, y)
    theirs = LogisticRegression(class_weight="balanced", tol=1e-10).fit(X, y)
    assert np.allclose(ours.coef_[-1], theirs.coef_[0], atol=1e-3)
