"""Samples that belong together, such as an image and its mirrored copy, and so share a fold."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath

import numpy as np
from numpy import ndarray
from scipy.fft import dctn
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from elsr.datasets.dataset import DataError, Dataset
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.pixels import few, thumbnails
from elsr.datasets.readers.stems import shared_stems
from elsr.datasets.wording import GROUPS, counted, listed, setting

_NEIGHBOURS = 16  # The most that are compared with each sample, which bounds time and memory.
_SMALLEST_IMAGE = 8  # Images with a shorter side are alike by chance, and count as a table's rows.


def with_groups(dataset: Dataset, options: Options) -> Dataset:
    """The data set with its groups, and a note on them."""
    asked, found = options.groups, {"the table's column": dataset.groups}
    if asked is None:
        found["copies"] = same = copies(dataset.X, dataset.y, dataset.image_shape)
        if same is not None and len(torn := _with_several_labels(same, dataset.y)):
            names = (dataset.files[row] if dataset.files else f"sample {row + 1}" for row in torn)
            options.doubts.append(f"Equal samples have different labels: {listed(names)}.")
        if dataset.files:
            found["file names"] = _numbered(shared_stems(dataset.files, dataset.y.tolist()))
    elif isinstance(asked, ndarray):
        if len(asked) != len(dataset.y):
            raise DataError(f"{GROUPS} has {len(asked):,} values for {len(dataset.y):,} samples.")
        found = {"the values given": np.where(asked < 0, -1 - np.arange(len(asked)), asked)}
    elif isinstance(asked, str) and dataset.files:
        found = {"file names": _numbered(_matches(asked, dataset.files))}
    elif asked and dataset.groups is None and not dataset.stored.names:
        raise DataError(f"it has no column names or file names, to which {GROUPS} could refer.")
    if asked is False or (groups := joined(*found.values())) is None:
        return replace(dataset, groups=None)

    sizes, is_test = np.bincount(groups), dataset.is_test
    signs = " and ".join(sign for sign, its in found.items() if joined(its) is not None)
    notes = [
        f"Found {counted(int(np.sum(sizes > 1)), 'group')} of samples that belong together "
        f"({counted(sizes[sizes > 1].sum(), 'sample')}), from {signs}. No split divides a group; "
        f"{setting('groups', False)} turns this off."
    ]
    if is_test is not None and (seen := is_test & np.isin(groups, groups[~is_test])).any():
        notes.append(f"A training sample shares its group with {seen.sum():,} of the test samples.")
        if set(dataset.y[is_test]) - set(dataset.y[is_test & ~seen]):
            notes.append("That leaves a class with no fair test, so the two parts were merged.")
            is_test = None
    if whole := [f"'{label}'" for label, count in _lacking(dataset.y, groups, 2).items() if count]:
        notes.append(f"All of the class {listed(whole)} is one group, so it cannot be tested.")
    return replace(dataset, groups=groups, is_test=is_test, notes=(*dataset.notes, *notes))


def _with_several_labels(groups: ndarray, y: ndarray) -> ndarray:
    """The rows of the groups whose labels differ, group by group."""
    first = np.unique(groups, return_index=True)[1]
    rows = np.flatnonzero(np.isin(groups, groups[y != y[first[groups]]]))
    return rows[np.argsort(groups[rows], kind="stable")]


def require_groups(y: ndarray, groups: ndarray | None, least: int) -> None:
    """Refuse a class that has ``least`` samples, but fewer groups to share out among the splits."""
    if groups is not None and (lacking := _lacking(y, groups, least)):
        found = listed((f"'{label}' has {count}" for label, count in lacking.items()), 5)
        raise DataError(
            f"too few independent samples: counting each group as one, a class needs {least}, but "
            f"{found}. Add samples or, if they are independent, give {setting('groups', False)}."
        )


def _lacking(y: ndarray, groups: ndarray, least: int) -> dict[object, int]:
    counts = {y[rows[0]]: len(set(groups[rows])) for rows in _classes(y, least)}
    return {label: count for label, count in counts.items() if count < least}


def copies(X: ndarray, y: ndarray, image_shape: Sequence[int] | None = None) -> ndarray | None:
    """A number for each row, which its exact and near copies share; None if there are no copies."""
    equal = np.unique([hash((row + 0).tobytes()) for row in X], True, True)
    originals, groups = np.sort(equal[1]), equal[1][equal[2]]
    if image_shape and min(image_shape[:2]) >= _SMALLEST_IMAGE:
        near = _near_images(thumbnails(X, image_shape, 16)[originals], y[originals])
    else:
        groups = np.where(_equal_by_chance(X, originals, groups), np.arange(len(X)), groups)
        near = _near_rows(X, originals, y[originals])
    return joined(groups, _linked(originals[np.hstack([np.empty((2, 0), int), *near])], len(X)))


def joined(*groupings: ndarray | None) -> ndarray | None:
    """The groups that result if rows belong together whenever any of ``groupings`` says so."""
    known = [np.unique(its, True, True) for its in groupings if its is not None]
    links = [np.stack([first[group], np.arange(len(group))]) for _, first, group in known]
    return _linked(np.hstack(links), links[0].shape[1]) if links else None


def _linked(pairs: ndarray, count: int) -> ndarray | None:
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(count, count))
    found, groups = connected_components(graph, directed=False)
    return groups.astype(int) if found < count else None


def _numbered(keys: Sequence[Hashable]) -> ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _classes(y: ndarray, least: int) -> list[ndarray]:
    """The rows of each class that has at least this many."""
    _, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    each = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
    return [rows for rows in each if len(rows) >= least]


def _matches(pattern: str, files: Sequence[str]) -> list[Hashable]:
    """What the pattern, or its brackets, match in each name; in each path, if it has a slash."""
    names = files if "/" in pattern else [PurePosixPath(file).name for file in files]
    try:
        found = [re.search(pattern, name) for name in names]
    except re.error as error:
        raise DataError(
            f"{setting('groups', pattern)} is no regular expression: {error}."
        ) from None
    if not any(found):
        raise DataError(f"{setting('groups', pattern)} matches no file, such as {names[0]}.")
    return [(match.groups() or match[0]) if match else row for row, match in enumerate(found)]


def _near_images(small: ndarray, y: ndarray) -> Iterator[ndarray]:
    """Pairs in a class whose thumbnails correlate almost fully, once flipped or turned to match.

    One minus their correlation must be under 2% of its median in the class.
    """
    small -= small.mean(axis=(1, 2), keepdims=True)
    lengths = np.sqrt(np.einsum("nij,nij->n", small, small))
    shown = np.flatnonzero(lengths > 1e-5 * lengths.max())  # A blank correlates with nothing.
    for rows in (shown[among] for among in _classes(y[shown], 2)):
        images = small[rows] / lengths[rows, None, None]
        limit = 0.02 * np.median(pdist(few(images, 200).reshape(-1, images[0].size))) ** 2 + 1e-5
        # Flips and quarter turns leave these coarse cosine terms alone, and no two images are
        # further apart in them than in their pixels. So a tree can find the candidates.
        terms = np.abs(dctn(images, axes=(1, 2), norm="ortho")[:, :5, :5])
        keys = (terms + terms.swapaxes(1, 2))[:, *np.triu_indices(5)] / 2
        nearest = KDTree(keys).query(keys, _NEIGHBOURS // 2, 1, distance_upper_bound=limit**0.5)[1]
        for others in nearest.T:
            (own,) = np.nonzero((others < len(rows)) & (others != np.arange(len(rows))))
            these, those = images[own], images[others[own]]
            sides = (those, those.swapaxes(1, 2))
            turned = (side[:, ::down, ::on] for side in sides for down in (1, -1) for on in (1, -1))
            likeness = np.max([np.einsum("nij,nij->n", these, its) for its in turned], axis=0)
            yield rows[np.stack([own, others[own]])[:, 2 - 2 * likeness < limit]]


def _equal_by_chance(X: ndarray, originals: ndarray, first: ndarray) -> ndarray:
    """Which rows have values so common that another sample could well have them all.

    ``first`` is each row's earliest equal. Zeros count for nothing, since one category sets many.
    """
    expected = np.where(np.bincount(first)[originals] > 1, float(len(originals)), 0)
    for column in X.T:
        if expected.max() < 0.01:
            break
        values = np.nan_to_num(column[originals])
        _, value, counts = np.unique(values, return_inverse=True, return_counts=True)
        expected *= np.where(values == 0, 1, counts[value] / len(originals))
    return np.isin(first, originals[expected >= 0.01])


def _near_rows(X: ndarray, rows: ndarray, y: ndarray) -> Iterator[ndarray]:
    """Pairs in a class that differ by a little noise or rounding, as places in ``rows``.

    Such rows are five times closer than the last of their neighbours. Chance makes more pairs
    that are only nearly so close, so close pairs count only where they far outnumber those.
    """
    spread = few(rows, 1000).astype(int)
    varied = (j for j in range(X.shape[1]) if len(np.unique(X[spread, j])) > 10)
    measured = list(islice(varied, 64))
    if len(measured) < 3:
        return
    values = X[rows[:, None], measured].astype(float)
    values = np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))
    # A random projection keeps distances well enough, and a tree is quick in few dimensions.
    values = values @ np.linalg.qr(np.random.RandomState(0).randn(len(measured), 10))[0]
    trees = [(among, KDTree(values[among])) for among in _classes(y, _NEIGHBOURS)]

    def pairs(step: int, low: float, high: float) -> Iterator[ndarray]:
        for among, tree in trees:
            distances, nearest = tree.query(tree.data[::step], range(2, _NEIGHBOURS + 1))
            last = distances[:, -1:]
            own, place = np.nonzero((low * last <= distances) & (distances < high * last))
            yield among[np.stack([own * step, nearest[own, place]])]

    step = 1 + len(rows) // 1000
    close, nearly = (sum(p.shape[1] for p in pairs(step, *band)) for band in ((0, 0.2), (0.2, 0.4)))
    if close > 2 * nearly + 4:
        yield from pairs(1, 0, 0.2)
