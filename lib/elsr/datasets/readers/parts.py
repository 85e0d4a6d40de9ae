"""Names that mark a training, validation or test part, such as x_train, Test_DAT or t10k."""

import re
from collections.abc import Collection

_PARTS = {
    "train": "training|train|trn|tr",
    "validation": "validation|valid|val",
    "test": "testing|test|t10k|tst|te",
}


def words(name: str) -> list[str]:
    """The lower-case words of a name such as PassengerId or sample_no."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def split_name(name: str, stems: Collection[str] = ()) -> tuple[str, str | None]:
    """What remains of a name without its part, and that part, if it has one.

    A part is a word of its own, or is joined to one of ``stems``, as in trainlabels and Xte.
    """
    found = words(name)
    for part, spellings in _PARTS.items():
        rest = [word for word in found if not re.fullmatch(spellings, word)]
        if len(rest) < len(found):
            return "".join(rest), part
        for stem in stems:
            if re.fullmatch(f"({spellings}){stem}|{stem}({spellings})", "".join(found)):
                return stem, part
    return "".join(found), None


def tested_part(parts: Collection[str | None]) -> str | None:
    """The part that is held out for testing: validation stands in where there is no test part."""
    held_out = [part for part in ("test", "validation") if part in parts]
    return held_out[0] if held_out and len(set(parts)) > 1 else None
