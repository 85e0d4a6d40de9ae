"""Chapter 9's own cells, run in this process on the kinds of data that users bring."""

import jupytext
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from elsr import paths
from elsr.tutorial import display, pictures, quick
from notebook_solutions import PYTHON

CELLS = jupytext.read(paths.NOTEBOOKS / "09_your_data.py").cells
PARAMETERS, *CODE = [cell.source for cell in CELLS if cell.cell_type == "code"]
[SNIPPET] = [code for cell in CELLS for code in PYTHON.findall(cell.source) if "new.png" in code]


@pytest.fixture
def run(monkeypatch):
    """``run(cells, names)`` returns the words that each cell shows. No pixels are rendered."""
    shown, all_methods = [], quick.quick_methods

    def short_grids(dataset):
        return {name: (model, grid[-2:]) for name, (model, grid) in all_methods(dataset).items()}

    def run_cells(cells, names):
        words = {}
        for code in cells:
            shown.clear()
            exec(code, names)
            words[code] = "\n".join(shown)
        return words

    blank = Image.new("RGB", (2, 2))
    monkeypatch.setattr(quick, "quick_methods", short_grids)
    monkeypatch.setattr(display, "display", lambda data, **_: shown.append(data["text/plain"]))
    monkeypatch.setattr(pictures, "photograph", lambda figures, _: [blank for _ in figures])
    with plt.rc_context():
        yield run_cells


def parameters(**changes):
    names = {}
    exec(PARAMETERS, names)
    return names | {"per_class": 2, "repeats": 2} | changes


def first_finding(words):
    return next(text for text in words.values() if text.startswith("**Finding.**"))


def test_a_table_of_noise_with_a_rare_class_opens_by_saying_so(run, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)), columns=list("abc"))
    table.assign(label=["well"] * 97 + ["ill"] * 3).to_csv(tmp_path / "noise.csv", index=False)
    text = first_finding(run(CODE, parameters(data=tmp_path / "noise.csv", repeats=1)))
    assert text.startswith("**Finding.** **On noise")
    assert "no better than always answering the largest class" in text.split("**")[3]
    assert text.index("balanced accuracy") < text.index("plain accuracy")
    assert "may be too high" in text


def test_the_snippet_works_and_cells_out_of_order_change_no_result(run, tmp_path, monkeypatch):
    # Only opacity tells the classes apart, and some files are under the wrong label.
    random = np.random.default_rng(0)
    for index in range(48):
        pixels = random.integers(0, 60, (8, 6, 4), dtype=np.uint8)
        pixels[(slice(4), slice(4, 8))[index % 2], :, 3] = 255
        folder = tmp_path / "inks" / ("top", "bottom")[(index + (index < 8)) % 2]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{index}.png")
    monkeypatch.chdir(tmp_path)
    names = parameters(data="inks", color=True)
    before = run(CODE, names)
    assert names["dataset"].image_shape == (8, 6, 3) and names["final"].accuracy.value < 1
    for _, mistake in names["final"].mistakes.iterrows():
        assert mistake.File.startswith(mistake.Label) and mistake.File in "".join(before.values())

    *setup, prediction = SNIPPET.strip().splitlines()
    # A reader pastes it into a new notebook, so its names stay apart from the chapter's.
    run(["\n".join(setup).replace('"photos"', '"inks"')], theirs := {})
    for file, row in zip(theirs["photos"].files[::8], theirs["photos"].X[::8], strict=True):
        (tmp_path / "new.png").write_bytes((tmp_path / "inks" / file).read_bytes())
        assert eval(prediction, theirs) == theirs["model"].predict([row])

    # Other data and settings are loaded, and then only the later cells are run, last to first.
    names |= {"data": "digits", "color": False, "seed": 5, "per_class": 9, "repeats": 7}
    run([code for code in CODE if "show_reading(" in code], names)
    later = CODE[next(i for i, code in enumerate(CODE) if "= compare(" in code) + 1 :]
    assert run(later[::-1], names) == {code: before[code] for code in later}
