"""What a researcher brings: the method of chapter 11, and a notebook to sweep."""

import nbformat

from elsr import paths

_CELL = """\
from IPython.display import display
metrics = {"inverse": 1 / lam, "seed": seed + 1, "tag": tag}
display({"text/plain": "done"}, raw=True, metadata={"elsr": {"metrics": metrics}})
"""


def tagged_source(chapter, tag):
    cells = nbformat.read(paths.NOTEBOOKS / f"{chapter}.ipynb", 4).cells
    (cell,) = [cell for cell in cells if tag in cell.metadata.get("tags", [])]
    return cell.source + "\n"


def own_method_source():
    return tagged_source("11_your_own_method", "own-method")


def write_notebook(path):
    """A notebook that runs in a moment, and fails if lam is 0."""
    new = nbformat.v4
    first = new.new_code_cell("lam = 1.0\nseed = 0\ntag = None", metadata={"tags": ["parameters"]})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new.new_notebook(
        cells=[first, new.new_code_cell(_CELL)], metadata={"kernelspec": kernel}
    )
    nbformat.write(notebook, path)
