"""The paper's claims P1 to P11, each judged by a fixed rule on the rows of the whole study.

A claim holds if the means meet its rule, does not hold if a 95% interval of paired differences
rules it out, and is otherwise inconclusive.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from elsr.study import sensitivity
from elsr.study.claims import DOES_NOT_HOLD, HOLDS, INCONCLUSIVE, Claim
from elsr.study.comparison import benchmark_of, by_split
from elsr.study.experiments import PAIRS
from elsr.study.methods import PAPERS, PAPERS_RIVALS, READINGS, WITHOUT_E
from elsr.study.tables import Difference, best_on_test, validated
from elsr.study.trials import PAPER_SIZES

Outcome = tuple[str, str]  # our figure, and the verdict
_SCALES = {True: "at unit norm", False: "on pixels in [0, 1]"}


def above(difference: Difference, threshold: float) -> str:
    """The verdict on "this difference is at least the threshold"."""
    if difference.mean >= threshold:
        return HOLDS
    return DOES_NOT_HOLD if difference.high < threshold else INCONCLUSIVE


_WORST_FIRST = [DOES_NOT_HOLD, INCONCLUSIVE, HOLDS]


def all_of(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=_WORST_FIRST.index)


def any_of(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=_WORST_FIRST.index)


def _against_rivals(
    rows: pd.DataFrame, method: str, choose: Any, sizes: Sequence[int], allowance: float
) -> Outcome:
    accuracies = by_split(choose(rows))
    leads = {
        (size, rival): Difference.of((accuracies[method] - accuracies[rival])[size])
        for size in sizes
        for rival in PAPERS_RIVALS
    }
    verdicts = {key: above(lead, -allowance) for key, lead in leads.items()}
    met = sum(all(verdicts[size, rival] == HOLDS for rival in PAPERS_RIVALS) for size in sizes)
    # Show the comparison that decides the verdict.
    size, rival = min(leads, key=lambda key: (_WORST_FIRST.index(verdicts[key]), leads[key].mean))
    figure = f"met in {met} of {len(sizes)} cells, with {leads[size, rival]} on {rival} at {size}"
    return figure.replace("CDPL", "CDPL-style"), all_of(verdicts.values())


def _ranking(dataset: str, sizes: Sequence[int], allowance: float = 0) -> Callable[..., Outcome]:
    def judge(results: pd.DataFrame, method: str) -> Outcome:
        rows = benchmark_of(results, dataset)
        figure, verdict = _against_rivals(rows, method, best_on_test, sizes, allowance)
        other, fair_verdict = _against_rivals(rows, method, validated, sizes, allowance)
        return f"Best on test: {figure}. Validated: {other} ({fair_verdict}).", verdict

    return judge


def _curve(results: pd.DataFrame, method: str, unit_norm: bool, name: str) -> pd.DataFrame:
    rows = sensitivity.curve_rows(results, "yaleb", method, unit_norm, name)
    return sensitivity.by_repeat(rows, name)


def _peaks_at_one(results: pd.DataFrame, method: str) -> Outcome:
    figures, verdicts = [], []
    for unit_norm, scale in _SCALES.items():
        curve = _curve(results, method, unit_norm, "lambda1")
        peak, trough = curve.mean().idxmax(), curve.mean().idxmin()
        span, at_one = (Difference.of(curve[a] - curve[b]) for a, b in [(peak, trough), (1, peak)])
        behind = "" if peak == 1 else f", from which λ₁ = 1 differs by {at_one}"
        figures.append(f"{scale}, {span.mean:.1f} with a peak at {peak:g}{behind}")
        verdicts.append(all_of([above(span, 5), above(at_one, -1)]))
    return f"Span: {'; '.join(figures)}.", any_of(verdicts)


def _flat_in_lambda3(results: pd.DataFrame, method: str) -> Outcome:
    drops = []
    for unit_norm in _SCALES:
        curve = _curve(results, method, unit_norm, "lambda3")
        drops.append(Difference.of(curve[curve.mean().idxmin()] - curve[curve.mean().idxmax()]))
    figure = f"Lowest minus highest: {drops[0]} {_SCALES[True]}; {drops[1]} {_SCALES[False]}."
    return figure, above(drops[0], -2)


def _good_region(results: pd.DataFrame, method: str) -> Outcome:
    shortfalls = {}
    for unit_norm, scale in _SCALES.items():
        rows = sensitivity.pair_rows(results, "yaleb", method, unit_norm, PAIRS[0])
        grid = sensitivity.by_repeat(rows, *PAIRS[0])
        region = grid.loc[:, pd.IndexSlice[0.1:10, 1:100]]  # type: ignore[misc]
        shortfalls[scale] = Difference.of(region.mean(axis=1) - grid[grid.mean().idxmax()])
    figure = "; ".join(f"{shortfall} {scale}" for scale, shortfall in shortfalls.items())
    return f"Region minus best: {figure}.", any_of(above(s, -2) for s in shortfalls.values())


def _needs(name: str) -> Callable[..., Outcome]:
    def judge(results: pd.DataFrame, method: str) -> Outcome:
        tables = {data: sensitivity.ablation(results, data, method) for data in PAPER_SIZES}
        losses = {data: Difference.of(table.full - table[name]) for data, table in tables.items()}
        figure = "; ".join(f"{data} {loss}" for data, loss in losses.items())
        return f"Points lost: {figure}.", all_of(above(loss, 2) for loss in losses.values())

    return judge


def _robust(results: pd.DataFrame, method: str) -> Outcome:
    gains, leads = (sensitivity.gains_by_kind(results, "yaleb", r) for r in (WITHOUT_E, "LSR"))
    figure = "; ".join(f"{kind} {gain}" for kind, gain in gains.items())
    best = max(gains, key=lambda kind: gains[kind].mean)
    figure = f"Points gained: {figure}. On {best}, its lead over plain ridge is {leads[best]}."
    return figure, any_of(above(gain, 1) for gain in gains.values())


def _beats_forerunners(results: pd.DataFrame, method: str) -> Outcome:
    figures, verdicts = [], []
    for dataset in ("yaleb", "lfw", "coil20"):
        means = by_split(validated(benchmark_of(results, dataset))).groupby("repeat").mean()
        leads = [Difference.of(means[method] - means[rival]) for rival in ("DLSR", "ReLSR")]
        figures.append(f"{dataset} {leads[0]} and {leads[1]}")
        verdicts += [above(lead, 0) for lead in leads]
    return f"Leads over DLSR and ReLSR: {'; '.join(figures)}.", all_of(verdicts)


_HIGHEST = "Highest mean of the paper's eight methods in each cell, best on test"
_LOSES = "Loses over 2 points on each set, the other λs unchanged"
_CLAIMS: dict[str, tuple[str, str, Callable[..., Outcome]]] = {
    "P1": (
        "LRSR-eLSR is best on Yale B at 15, 20 and 25 images a class",
        _HIGHEST,
        _ranking("yaleb", (15, 20, 25)),
    ),
    "P2": (
        "It does comparatively well on LFW at 6, 7 and 8",
        "Within a point of the best of those eight in each cell, best on test",
        _ranking("lfw", (6, 7, 8), allowance=1),
    ),
    "P3": ("It is best on COIL-20", _HIGHEST, _ranking("coil20", PAPER_SIZES["coil20"])),
    "P4": ("It is best on MNIST", _HIGHEST, _ranking("mnist", PAPER_SIZES["mnist"])),
    "P5": (
        "Accuracy is sensitive to λ₁, and peaks at 1",
        "Spans over 5 points, with λ₁ = 1 within a point of the peak, at either scale",
        _peaks_at_one,
    ),
    "P6": ("λ₃ has little effect", "Spans under 2 points at unit norm", _flat_in_lambda3),
    "P7": (
        "λ₁ from 0.1 to 10 with λ₂ from 1 to 100 does well",
        "Those cells average within 2 points of the grid's best, at either scale",
        _good_region,
    ),
    "P8": ("Without the λ₁ term it is much worse", _LOSES, _needs("lambda1")),
    "P9": ("Without the low-rank term it is much worse", _LOSES, _needs("lambda3")),
    "P10": (
        "E makes it robust to noisy or corrupted data",
        "E gains over a point under some kind of corruption, averaged over its levels, validated",
        _robust,
    ),
    "P11": (
        "It beats DLSR and ReLSR on Yale B, LFW and COIL-20",
        "Higher mean over each set's cells, validated",
        _beats_forerunners,
    ),
}
ABOUT_RANKING = ("P1", "P2", "P3", "P4", "P11")
ABOUT_PARTS = ("P5", "P6", "P7", "P8", "P9", "P10")


def judge(
    results: pd.DataFrame, names: Sequence[str] = tuple(_CLAIMS), method: str = PAPERS
) -> list[Claim]:
    """The named claims, with ``method`` standing for the paper's."""
    asked = {name: _CLAIMS[name] for name in names}
    return [
        Claim(name, says, rule, *test(results, method))
        for name, (says, rule, test) in asked.items()
    ]


def verdicts_by_reading(
    results: pd.DataFrame, names: Sequence[str] = tuple(_CLAIMS)
) -> pd.DataFrame:
    """The verdicts with each reading of LRSR-eLSR. P10 is run with the paper's solver alone."""
    names = [name for name in names if name != "P10"]
    columns = {m: [claim.verdict for claim in judge(results, names, m)] for m in READINGS}
    return pd.DataFrame({"Claim": names} | columns)


def changes(table: pd.DataFrame) -> str:
    """A sentence on whether the other readings in `verdicts_by_reading` change any verdict."""
    parts = []
    for method in list(READINGS)[1:]:
        changed = table[table[method] != table[PAPERS]]
        listed = ", ".join(
            f"{name} to “{new}”" for name, new in zip(changed.Claim, changed[method], strict=True)
        )
        parts.append(f"{method} changes {listed or 'no verdict'}")
    return "; ".join(parts) + "."
