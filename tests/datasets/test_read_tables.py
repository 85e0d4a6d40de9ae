"""CSV and TSV files, as programs and people write them."""

import csv
import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from elsr.datasets import load_dataset
from loading import NAMES, X, Y, assert_holds, assert_refused, guessed, some_digits

pytestmark = pytest.mark.filterwarnings("error::elsr.datasets.GuessWarning")

FRAME = pd.DataFrame(X, columns=list("abcde")).assign(label=NAMES)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = CLEAN.splitlines(keepends=True)
BODY = "".join(LINES)
FROM_ONE = FRAME.set_axis([str(row + 1) for row in range(12)])
R = {"quoting": csv.QUOTE_NONNUMERIC}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return tmp_path / "a.csv"

    return save


def with_column(name, values, place=0):
    frame = FRAME.copy()
    frame.insert(place, name, values)
    return frame.to_csv(index=False)


SAME = {
    "clean": CLEAN,
    "Excel": "\ufeff" + CLEAN.replace("\n", "\r\n") + ",,,,,\r\n",
    "Excel in German": "sep=;\n" + FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.replace(",", " , "),
    "old Mac": CLEAN.replace("\n", "\r"),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "pandas index": FRAME.to_csv(),
    "pandas index twice": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "pandas numbered": pd.DataFrame(X).assign(label=NAMES).to_csv(),
    "pandas numbered, other label": pd.DataFrame(X).assign(animal=NAMES).to_csv(index=False),
    "pandas all numbered": FRAME.set_axis(range(6), axis=1).to_csv(index=False),
    "wavelengths": "400,410,420,430,440,animal\n" + BODY,
    "R write.csv": FROM_ONE.to_csv(**R),
    "R write.csv2": FROM_ONE.to_csv(sep=";", decimal=","),
    "R write.table": FROM_ONE.to_csv(sep=" ", index_label=False, **R),
    "R named rows": FRAME.set_axis(list("mnopqrstuvwx")).to_csv(sep="\t", index_label=False),
    "no header": BODY,
    "no header, with an index": FROM_ONE.to_csv(header=False),
    "no header, with a title": "My animals\n" + BODY,
    "label first": FRAME[["label", *"abcde"]].to_csv(index=False),
    "label by another name": CLEAN.replace("label", "Animal"),
    "titles": "Animals of 2024,,,,,\n# Exported: today\nYear,2024\n\n" + CLEAN,
    "two headers": "Size,,,Weight,,\n" + CLEAN,
    "units": HEADER + "cm,cm,cm,kg,kg,\n" + BODY,
    "total": CLEAN + "Total,1,2,3,4,\n",
    "joined files": HEADER + "".join(LINES[:5]) + "\n  \n" + HEADER + "".join(LINES[5:]),
    "trailing separators": HEADER + BODY.replace("\n", ",\n"),
    "typographic minus": CLEAN.replace("-", "−"),
    "remarks": with_column("Remarks", ["check"] + [""] * 11, 6),
    "named ID": with_column("PassengerId", [7, 7, 90, 3] * 3, 2),
    "shuffled numbers": with_column("specimen", np.random.default_rng(0).permutation(12), 3),
    "file names": with_column("file", [f"{row}.png" for row in range(12)]),
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_table_in_other_forms(saved, form):
    assert_holds(load_dataset(saved(SAME[form])), X, NAMES)


def test_what_is_left_out_is_said_and_can_be_taken_back(saved):
    path = saved(with_column("id", range(12)))
    assert "Left out as an index or ID: column 'id'." in load_dataset(path).notes
    expected = np.column_stack([range(12), X[:, 1:4]])
    assert_holds(load_dataset(path, features="ID, b:d"), expected, NAMES)
    assert "skipped: 14." in load_dataset(saved(SAME["total"])).notes[1]
    doubtful = load_dataset(saved(with_column("mass", np.arange(12) * 37 % 101, 1)))
    assert doubtful.X.shape == (12, 6) and "column 'mass'" in doubtful.notes[1]


@pytest.mark.parametrize("header", [True, False])
def test_kaggle_digits_plain_and_packed(tmp_path, saved, header):
    images, digits = some_digits(100)
    frame = pd.DataFrame(images.reshape(-1, 784)).add_prefix("pixel")
    frame.insert(0, "label", digits)
    path = saved(frame.to_csv(index=False, header=header))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(path.read_bytes()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(path, "train.csv")
    for name in ("a.csv", "a.csv.gz", "a.zip"):
        assert_holds(load_dataset(tmp_path / name), images / 255, digits, (28, 28))
        assert_refused(tmp_path / name, "--max-gb", max_gb=1e-5)
    assert_refused(path, "the samples", "--max-gb", max_gb=2e-4)


@pytest.mark.parametrize("options", [{}, {"delimiter": ",", "header": "a,b,c,d,e,label"}])
def test_numpy_savetxt(tmp_path, options):
    np.savetxt(tmp_path / "a.txt", np.column_stack([X, Y]), **options)
    assert_holds(load_dataset(tmp_path / "a.txt"), X, Y)


@pytest.mark.parametrize(
    "classes",
    [
        ["EU", "None", "nil"],
        ["007", "7", "07"],
        ["1.1", "1.10", "1E3"],
        ["y", "n", "label"],
        ["<script>", "$x_1$", "=1+1"],
        ["a,b", 'say "c"', "d;e"],
        ["total", "sum", "mean"],
        [-1, 0, 1],
    ],
)
def test_labels_stay_as_written(saved, classes):
    assert_holds(load_dataset(saved(FRAME.assign(label=classes * 4).to_csv())), X, classes * 4)


def test_what_r_leaves_behind_is_in_doubt(saved):
    assert_holds(guessed(saved(with_column("X", np.arange(12) ** 2)), "as an ID"), X, NAMES)
    regions = ["NA", "EU", "AS"] * 4
    assert_holds(guessed(saved(FRAME.assign(label=regions).to_csv()), "'NA'"), X, regions)


def test_a_doubtful_label_column_must_be_named(saved):
    path = saved(FRAME.rename(columns={"label": "animal"}).assign(cage=Y).to_csv(index=False))
    assert_refused(path, "could be animal, cage", "labels=", "--labels")
    assert_refused(path, "no column is named 'kind'", labels="kind")
    for name in ("Cage", 7):
        assert_holds(load_dataset(path, labels=name), X, Y)
    both = saved(with_column("target", Y))
    assert_refused(both, "could be target, label")
    assert_holds(load_dataset(both, labels="label"), X, NAMES)
    assert_holds(load_dataset(saved(CLEAN.replace("a,b", "x,y"))), X, NAMES)


def test_a_column_that_marks_the_test_part(saved):
    dataset = load_dataset(saved(with_column("split", ["train", "val", "test"] * 4)))
    assert_holds(dataset, X, NAMES)
    assert dataset.is_test.tolist() == [False, False, True] * 4


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('"1,234.5",x\n"2,000",y\n(3),x\n4%,y', [1234.5, 2000, -3, 0.04]),
        ("1.234,5;x\n2.000;y\n3,125;x\n1 000;y", [1234.5, 2000, 3.125, 1000]),
        ("1.234,x\n2.000,y\nTRUE,x\n１２,y", [1.234, 2, 1, 12]),
    ],
)
def test_spellings_of_numbers(saved, text, values):
    header = "a;label\n" if ";" in text else "a,label\n"
    assert_holds(load_dataset(saved(header + text)), np.array(values), "xyxy")


FAULTY = {
    "line 14, column 'b': the value is missing": CLEAN + "1,,3,4,5,cat\n",
    "line 14, column 'c': the value is missing (NaN)": CLEAN + "1,2,NaN,4,5,cat\n",
    "line 2, column 'a': the value is missing": HEADER + "NA,NA,NA,NA,NA,dog\n" + BODY,
    "line 1, column 1: 'x' is not": "x,2,3,4,5,cat\n" + BODY,
    "'inf' is not a finite": CLEAN + "inf,2,3,4,5,cat\n",
    "missing on line 14: column 'label' is empty": CLEAN + "1,2,3,4,5,\n",
    "missing on line 14: column 'label' is NA": CLEAN + "1,2,3,4,5,NA\n",
    "missing on line 14": FRAME.to_csv(index=False, **R) + "1,2,3,4,5,NA\n" * 3,
    "missing on line 4": FRAME.assign(label=[1, 2, "?"] * 4).to_csv(),
    "line 2, column 'a': the value is missing (an": HEADER + ",,,,,dog\n" + BODY,
    "line 2 has 2 cells": HEADER + "1,2\n" + BODY,
    "'<5' is not": with_column("dose", ["<5", "<5", "7"] * 4),
    "its rows have one more": CLEAN.replace("a,b,", "b,"),
    "cut off": CLEAN + "1,2,3",
    "line 14 has 7 cells": CLEAN + "1,5,2,3,4,5,cat\n",
    "unclosed quote": CLEAN + '1,2,3,4,5,"cat\n' + BODY,
    "could be 1.234 or 1234": "a;label\n1.234;x\n17;y\n",
    "no label column": FRAME.drop(columns="label").to_csv(),
    "measurements": FRAME.assign(label=X[:, 0]).to_csv(),
    "no features are left": FRAME[["label"]].to_csv(),
    "no rows": HEADER,
}


@pytest.mark.parametrize("cause", FAULTY)
def test_faults_are_named(saved, cause):
    assert_refused(saved(FAULTY[cause]), cause)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_other_encodings_are_refused(saved, encoding):
    assert_refused(saved(CLEAN.replace("猫", "小花猫"), encoding), "not UTF-8")
