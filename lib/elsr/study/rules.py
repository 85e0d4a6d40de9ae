"""The rule for each of the paper's claims, applied to the rows of one reading of its method.

A claim holds if the means meet its rule, does not hold if a 95% interval of paired differences
rules it out, and is otherwise inconclusive. Each rule returns our figure and that verdict.
"""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from elsr.study import sensitivity
from elsr.study.claims import DOES_NOT_HOLD, HOLDS, INCONCLUSIVE
from elsr.study.comparison import by_split, label
from elsr.study.experiments import FORERUNNERS, PAIRS
from elsr.study.methods import NO_E, PAPERS, PAPERS_RIVALS, PIXELS, rival_of
from elsr.study.search import with_winners
from elsr.study.tables import Difference, best_on_test, validated

Outcome = tuple[str, str]
_WORST_FIRST = [DOES_NOT_HOLD, INCONCLUSIVE, HOLDS]


def at_least(difference: Difference, threshold: float) -> str:
    if difference.mean >= threshold:
        return HOLDS
    return DOES_NOT_HOLD if difference.high < threshold else INCONCLUSIVE


def over(difference: Difference, threshold: float) -> str:
    if difference.mean > threshold:
        return HOLDS
    return DOES_NOT_HOLD if difference.high <= threshold else INCONCLUSIVE


def under(difference: Difference, threshold: float) -> str:
    if difference.mean < threshold:
        return HOLDS
    return DOES_NOT_HOLD if difference.low >= threshold else INCONCLUSIVE


def all_of(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=_WORST_FIRST.index)


def any_of(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=_WORST_FIRST.index)


def _contest(results: pd.DataFrame, dataset: str, *methods: str) -> pd.DataFrame:
    return results[(results.dataset == dataset) & results.method.isin(methods)]


def _against_rivals(
    chosen: pd.DataFrame, method: str, sizes: Sequence[int], allowance: float
) -> Outcome:
    accuracies = by_split(chosen)
    leads = {
        (size, rival): Difference.of(
            (accuracies[method] - accuracies[rival_of(method, rival)])[size]
        )
        for size in sizes
        for rival in PAPERS_RIVALS
    }
    verdicts = {key: at_least(lead, -allowance) for key, lead in leads.items()}
    met = sum(all(verdicts[size, rival] == HOLDS for rival in PAPERS_RIVALS) for size in sizes)
    # Show the comparison that decides the verdict.
    size, rival = min(leads, key=lambda key: (_WORST_FIRST.index(verdicts[key]), leads[key].mean))
    figure = (
        f"met at {met} of {len(sizes)} sizes; LRSR-eLSR minus "
        f"{label(rival).removesuffix(' †')} at {size} per class is {leads[size, rival]}"
    )
    return figure, all_of(verdicts.values())


def ranks_first(
    results: pd.DataFrame, method: str, dataset: str, sizes: Sequence[int], allowance: float = 0
) -> Outcome:
    """P1 to P4, on the paper's terms: best on test, with the winner of its own search."""
    rows = _contest(results, dataset, method, *(rival_of(method, name) for name in PAPERS_RIVALS))
    figure, verdict = _against_rivals(best_on_test(with_winners(rows)), method, sizes, allowance)
    fairly = validated(rows[rows.experiment == "benchmark"])
    other, fair_verdict = _against_rivals(fairly, method, sizes, allowance)
    return f"Best on test: {figure}. Validated: {other} ({fair_verdict}).", verdict


def _swept_as(method: str) -> tuple[str, bool]:
    """The method and ``unit_norm`` under which the curves and pairs hold a reading's rows."""
    return (PAPERS, False) if method == PIXELS else (method, True)


def _curve(results: pd.DataFrame, method: str, name: str) -> pd.DataFrame:
    rows = sensitivity.curve_rows(results, "yaleb", *_swept_as(method), name)
    return sensitivity.by_repeat(rows, name)


def _span(curve: pd.DataFrame) -> Difference:
    return Difference.of(curve[curve.mean().idxmax()] - curve[curve.mean().idxmin()])


def peaks_at_one(results: pd.DataFrame, method: str) -> Outcome:
    curve = _curve(results, method, "lambda1")
    span, peak = _span(curve), curve.mean().idxmax()
    at_one = Difference.of(curve[1] - curve[peak])
    behind = "" if peak == 1 else f"; λ₁ = 1 minus the peak is {at_one}"
    figure = f"Highest minus lowest is {span}. The peak is at {peak:g}{behind}."
    return figure, all_of([over(span, 5), at_least(at_one, -1)])


def flat_in_lambda3(results: pd.DataFrame, method: str) -> Outcome:
    span = _span(_curve(results, method, "lambda3"))
    return f"Highest minus lowest is {span}.", under(span, 2)


def good_region(results: pd.DataFrame, method: str) -> Outcome:
    rows = sensitivity.pair_rows(results, "yaleb", *_swept_as(method), PAIRS[0])
    grid = sensitivity.by_repeat(rows, *PAIRS[0])
    region = grid.loc[:, pd.IndexSlice[0.1:10, 1:100]]  # type: ignore[misc]
    shortfall = Difference.of(region.mean(axis=1) - grid[grid.mean().idxmax()])
    return f"That region minus the best setting is {shortfall}.", at_least(shortfall, -2)


def needs(results: pd.DataFrame, method: str, dataset: str, name: str) -> Outcome:
    accuracies = sensitivity.ablation(results, dataset, method)
    change = Difference.of(accuracies[name] - accuracies.full)
    return f"Without the term minus with it is {change}.", under(change, -2)


def robust(results: pd.DataFrame, method: str) -> Outcome:
    gains = sensitivity.gains_by_kind(results, "yaleb", method + NO_E, method)
    figure = (
        f"With E minus without is {gains['pixels']} on spoilt pixels and {gains['block']} on "
        f"blocks. (On wrong labels, which do not count, it is {gains['labels']}.)"
    )
    return figure, any_of(over(gains[kind], 1) for kind in ("pixels", "block"))


def _against_forerunners(
    table: pd.DataFrame, method: str, difference: Callable[[pd.Series], Difference]
) -> list[Difference]:
    return [difference(table[method] - table[rival_of(method, name)]) for name in FORERUNNERS]


def beats_forerunners(results: pd.DataFrame, method: str) -> Outcome:
    figures, verdicts = [], []
    for dataset in ("yaleb", "lfw", "coil20"):
        rows = _contest(results, dataset, method, *(rival_of(method, n) for n in FORERUNNERS))
        chosen = validated(rows[rows.experiment == "benchmark"])
        means = by_split(chosen).groupby("repeat").mean()
        leads = _against_forerunners(means, method, Difference.of)
        figures.append(f"{leads[0]} and {leads[1]} on {dataset}")
        verdicts += [over(lead, 0) for lead in leads]
    return f"LRSR-eLSR minus DLSR and minus ReLSR is {'; '.join(figures)}.", all_of(verdicts)


def lowers_rank(results: pd.DataFrame, method: str, dataset: str) -> Outcome:
    ranks = sensitivity.ablation(results, dataset, method, "rank")
    change = Difference.in_units(ranks.full - ranks.lambda3)
    figure = f"The rank is {ranks.full.mean():.1f}. With the term minus without it is {change}."
    return figure, under(change, 0)


def draws_together(results: pd.DataFrame, method: str, dataset: str) -> Outcome:
    ratios = sensitivity.scatter(results, dataset)
    changes = _against_forerunners(ratios, method, Difference.in_units)
    figure = (
        f"The ratio is {ratios[method].mean():.3f}. LRSR-eLSR minus DLSR is {changes[0]:.3f}, "
        f"and minus ReLSR {changes[1]:.3f}."
    )
    return figure, all_of(under(change, 0) for change in changes)
