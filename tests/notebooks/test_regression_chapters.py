"""What is particular to chapters 4 to 6: the family's table, and cells that run out of order."""

import ast
import re
from contextlib import nullcontext

import jupytext
import pytest

import elsr
from elsr import paths
from elsr.models.projection import ProjectionClassifier
from elsr.tutorial import convergence, display


def read(chapter):
    [script] = paths.NOTEBOOKS.glob(f"0{chapter}_*.py")
    return jupytext.read(script)


def test_the_family_table_has_every_method_with_its_evidence():
    prose = "\n".join(cell.source for cell in read(4).cells)
    listed = dict(re.findall(r"^\| `(\w+)`.*\| (\w+) \|$", prose, re.MULTILINE))
    exported = {name: getattr(elsr, name) for name in elsr.__all__}
    assert listed == {
        name: method.evidence
        for name, method in exported.items()
        if isinstance(method, type) and ProjectionClassifier in method.__mro__[1:]
    }


class WithoutDrawing(ast.NodeTransformer):
    """Keeps each figure's caption and leaves out its drawing, which is slow and words nothing."""

    def visit_With(self, node):
        node.body = [ast.copy_location(ast.Pass(), node)]
        return node


class Kernel:
    """A chapter's cells from the loading of its data onwards, to run in any order."""

    def __init__(self, chapter, monkeypatch, **parameters):
        cells = [cell for cell in read(chapter).cells if cell.cell_type == "code"]
        self.names, self.said = {}, []
        monkeypatch.setattr(display, "display", lambda data, **_: self.said.append(data))
        exec(cells[0].source + "\n" + cells[1].source, self.names)
        self.names |= parameters
        self.names["figure"] = lambda _, **words: nullcontext(self.said.append(words))
        start = next(i for i, cell in enumerate(cells) if "show_reading(" in cell.source)
        cells = [cell for cell in cells[start:] if "exercise" not in cell.metadata.get("tags", [])]
        trees = [WithoutDrawing().visit(ast.parse(cell.source)) for cell in cells]
        self.cells = [compile(tree, "cell", "exec") for tree in trees]
        self.wording = [
            i for i, cell in enumerate(cells) if re.search(r"finding\(|say\(|figure\(", cell.source)
        ]

    def run(self, index):
        self.said.clear()
        exec(self.cells[index], self.names)
        return list(self.said)

    def run_all(self):
        return [self.run(index) for index in range(len(self.cells))]


@pytest.mark.parametrize(
    ("chapter", "change"),
    [(4, {"seed": 1}), (5, {"lambda2": 0.3}), (6, {"lambda2": 0.3, "lambda3": 0.02})],
)
def test_no_order_of_cells_mixes_two_settings(chapter, change, monkeypatch, tmp_path):
    """After a change of parameters, a cell says what it would under the old ones or the new."""
    digits = elsr.load_dataset("digits")
    rows = [row for row in range(0, 5000, 25) if digits.y[row] in (3, 5, 8)]
    data = digits.X[rows][:, 300:420], [f"digit {label}" for label in digits.y[rows]]
    monkeypatch.setattr(convergence, "ITERATIONS", 50)
    kernel = Kernel(chapter, monkeypatch, data=data, per_class=6, repeats=1)
    old = kernel.run_all()
    kernel.names |= change
    stale = dict(kernel.names)
    new = kernel.run_all()
    assert old != new

    # Every order would take too long. These go through the notebook, and skip to each result.
    kernel.names.clear()
    kernel.names |= stale
    computing = [index for index in range(len(kernel.cells)) if index not in kernel.wording]
    for index in [*reversed(computing), *computing]:
        kernel.run(index)
        for shown in reversed(kernel.wording):
            assert kernel.run(shown) in (old[shown], new[shown])
