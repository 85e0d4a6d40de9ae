"""The study's built-in methods, by name."""

from sklearn.neighbors import KNeighborsClassifier

from elsr.models.logistic import OneVsAllLogistic
from elsr.models.lrsr_elsr import LRSReLSR
from elsr.study.auto_rows import AUTO_ROWS
from elsr.study.rival_grids import RIVALS
from elsr.study.settings import Method, expand

PAPERS = "LRSReLSR"
CERTIFIED = "LRSReLSR-certified"
TOP_RIVAL = "LRSReLSR-top_rival"
WITHOUT_E = "LRSReLSR-no_E"
# The paper's method, and the two other ways to read or solve it.
READINGS = {
    PAPERS: LRSReLSR(),
    CERTIFIED: LRSReLSR(solver="certified"),
    TOP_RIVAL: LRSReLSR(targets="top_rival"),
}
PAPERS_RIVALS = ("LRDLSR", "FDLSR", "SALPL", "CDPL", "DLSR", "ReLSR", "SNTSL")

# The rivals' twelve ridge penalties, which take two strengths of the other terms in turn.
LRSR_SETTINGS = expand(
    [
        {"lambda1": [1e-4, 1e-3, 0.01, 0.1, 1.0, 10.0], "lambda2": 0.3, "lambda3": 0.01},
        {"lambda1": [3e-4, 3e-3, 0.03, 0.3, 3.0, 30.0], "lambda2": 1.0, "lambda3": 0.1},
    ]
)

_FOR_PERSPECTIVE = {
    "OneVsAllLogistic": (OneVsAllLogistic(), {"lam": [1e-7, 1e-5, 1e-3, 0.1]}),
    "KNeighborsClassifier": (KNeighborsClassifier(n_neighbors=1), {}),
}

BUILT_IN = {
    method.name: method
    for method in [
        *(Method(name, model, LRSR_SETTINGS) for name, model in READINGS.items()),
        *(Method(name, model, expand(grid)) for name, (model, grid) in RIVALS.items()),
        *(
            Method(name, model, expand(grid), needs_unit_rows=True, evidence="standard")
            for name, (model, grid) in _FOR_PERSPECTIVE.items()
        ),
        *(
            Method(name, model, expand(grid), evidence="standard" if "SVC" in name else "our own")
            for name, (model, grid) in AUTO_ROWS.items()
        ),
    ]
}
