"""Refresh all that is computed from the committed study: python -m elsr.study.summary

That is its tables, one figure, and the marked parts of reports/README.md.
"""

import re
from dataclasses import asdict

import nbformat
import pandas as pd

from elsr.paths import COMMITTED_STUDY, NOTEBOOKS
from elsr.plots.benchmark import differences_figure
from elsr.plots.style import use_style
from elsr.study import verdicts
from elsr.study.claims import LIMITS
from elsr.study.export import as_markdown, export_tables
from elsr.study.store import read_results

README = COMMITTED_STUDY.parent / "README.md"


def _blog_claims() -> list[dict[str, str]]:
    """B1 to B3 as the committed notebooks computed them."""
    claims = {
        claim["name"]: claim
        for path in sorted(NOTEBOOKS.glob("0[23]_*.ipynb"))
        for cell in nbformat.read(path, 4).cells
        for output in cell.get("outputs", [])
        for claim in output.get("metadata", {}).get("elsr", {}).get("claims", [])
    }
    return [claims[name] for name in sorted(claims)]


def computed_parts() -> dict[str, str]:
    results = read_results(COMMITTED_STUDY)
    claims = pd.DataFrame([*_blog_claims(), *map(asdict, verdicts.judge(results))])
    claims = claims[["name", "says", "verdict", "rule", "figure"]]
    table = as_markdown(claims.set_axis(["", "Claim", "Verdict", "Rule", "Our figure"], axis=1))
    changes = verdicts.changes(verdicts.verdicts_by_reading(results))
    counts = results.groupby("experiment").size()
    return {
        "claims": f"{table}\n{LIMITS}\n\nRead or solved another way, {changes}\n",
        "rows": f"{len(results):,} fits, of which {(results.status != 'ok').sum()} failed: "
        + ", ".join(f"{count:,} in `{name}`" for name, count in counts.items())
        + ".\n",
    }


def refreshed(text: str) -> str:
    """The README with each part between <!-- name --> and <!-- /name --> computed anew."""
    parts = computed_parts()
    marked = r"<!-- (\w+) -->.*?<!-- /\1 -->"
    return re.sub(
        marked, lambda m: f"<!-- {m[1]} -->\n{parts[m[1]]}<!-- /{m[1]} -->", text, flags=re.S
    )


def main() -> None:
    export_tables(COMMITTED_STUDY)
    use_style()
    differences_figure(read_results(COMMITTED_STUDY)).savefig(README.with_name("differences.png"))
    README.write_text(refreshed(README.read_text("utf-8")), "utf-8")
