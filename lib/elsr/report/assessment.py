"""What ``elsr fit`` says of its model: in the terminal, and as a page that shows every mistake."""

import base64
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Template
from PIL import Image

from elsr.datasets import Dataset
from elsr.datasets.image_blocks import image_blocks
from elsr.datasets.readers.options import Options
from elsr.datasets.wording import counted, listed, printable
from elsr.models.final_model import FinalModel
from elsr.models.intervals import accuracy, balanced_accuracy, is_uneven, recalls

_MOST_SUSPECTS = 10
_THUMBNAIL = 160
_MOST_CLASSES = 40
_MOST_COLUMNS = 12


def _mistakes(final: FinalModel) -> pd.DataFrame:
    rows, files = final.tested[final.mistakes], final.dataset.files
    names = [printable(files[row]) if files else f"sample {row + 1}" for row in rows]
    labels = {"given": final.dataset.y[rows], "predicted": final.predicted[final.mistakes]}
    return pd.DataFrame({"name": names, **labels}, index=rows)


def as_lines(final: FinalModel) -> Iterator[str]:
    if not len(final.tested):
        yield "No class has two different samples, so the accuracy cannot be measured."
        return
    if is_uneven(final.dataset.y):
        yield f"Balanced accuracy to expect: {final.measured(balanced_accuracy)}"
        yield "  The classes are uneven, so this mean of their recalls is the figure to go by."
    yield f"Accuracy to expect: {final.measured(accuracy)}"
    yield f"  Measured on {counted(len(final.tested), 'sample')} by {final.how_tested}."
    if len(untested := np.setdiff1d(final.dataset.y, final.truth)):
        yield f"  These classes had no sample to test on: {listed(untested)}."

    yield from ("", "Recall, the share of a class that gets the right label (lowest first):")
    each = final.measured(recalls).sort_values("value", kind="stable")
    width = min(40, max(len(str(label)) for label in each.index))
    for label, share, count in zip(each.index, each.value, each.samples, strict=True):
        yield f"  {label!s:<{width}} {share:7.1%}  {round(share * count)} of {count}"

    yield ""
    if (wrong := _mistakes(final)).empty:
        yield "No tested sample looks mislabelled: each one got its own label."
        return
    yield f"Most likely to be mislabelled, of {counted(len(wrong), 'mistake')}:"
    for it in wrong[:_MOST_SUSPECTS].itertuples():
        yield f"  {it.name}: labelled {it.given}, but looks like {it.predicted}"


def _thumbnails(samples: Dataset, source: str, options: Options) -> Iterator[str]:
    sides = (samples.image_shape or ())[:2]
    size = tuple(max(1, _THUMBNAIL * side // max(sides)) for side in sides)
    for block in image_blocks(source, samples, size, options):
        for image in (255 * block.clip(0, 1)).round().astype(np.uint8):
            Image.fromarray(image).save(content := io.BytesIO(), "JPEG", quality=85)
            yield base64.b64encode(content.getvalue()).decode()


def as_page(final: FinalModel, method: str, source: str, options: Options) -> str:
    """HTML that needs no other file. ``source`` and ``options`` are those that loaded the data."""
    if not len(final.tested):
        raise ValueError("No sample could be tested, so there is no report to write.")
    dataset, truth, mistakes = final.dataset, final.truth, _mistakes(final)
    wrong, classes, confusion = dataset.take(mistakes.index), np.unique(dataset.y), None
    if dataset.image_shape:
        mistakes["image"] = list(_thumbnails(wrong, source, options))
    cells = wrong.X[:, :_MOST_COLUMNS]
    mistakes["cells"] = [["" if np.isnan(it) else f"{it:.6g}" for it in row] for row in cells]
    if len(classes) <= _MOST_CLASSES:
        confusion = pd.crosstab(truth, final.predicted)
        confusion = confusion.reindex(classes, columns=classes, fill_value=0)
    largest = pd.Series(dataset.y[final.trained_on]).mode()[0]
    names = dataset.feature_names or [f"feature {k + 1}" for k in range(cells.shape[1])]
    template = Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True)
    page = template.render(
        dataset=dataset,
        method=method,
        final=final,
        accuracy=final.measured(accuracy),
        balanced=is_uneven(dataset.y) and final.measured(balanced_accuracy),
        class_count=len(set(truth)),
        largest=largest,
        baseline=np.mean(truth == largest),
        confusion=confusion,
        confused=mistakes[["given", "predicted"]].value_counts()[:_MOST_CLASSES],
        mistakes=list(mistakes.itertuples()),
        columns=names[:_MOST_COLUMNS],
    )
    return page.encode(errors="backslashreplace").decode()
