"""The claims in plain words, each linked to the figure that supports its verdict."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from docutils.nodes import make_id

from elsr.report.chapters import Chapter, one_line
from elsr.report.results import note_of

Row = Mapping[str, str]

SOURCES = {"B": "the blog", "P": "the paper"}
# Each verdict as it is said of one claim and of several.
_WORDS = {
    "holds": ("holds", "hold"),
    "depends on the reading": (
        "depends on how the paper is read",
        "depend on how the paper is read",
    ),
    "mixed": ("differs between data sets", "differ between data sets"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "does not hold": ("does not hold", "do not hold"),
    "not applicable": ("does not apply to this run", "do not apply to this run"),
}


def _kind(claim: Row) -> str:
    return next((kind for kind in _WORDS if claim["verdict"].startswith(kind)), claim["verdict"])


def code(name: str) -> str:
    """The claim that a row is about: "P8", even if the row is for one data set."""
    return re.split(r"\W", name)[0]


def anchor(name: str) -> str:
    return make_id(f"claim {name}")


def tally(claims: Sequence[Row]) -> list[str]:
    """One sentence per source, which counts its verdicts."""
    kinds = defaultdict(set)
    for claim in claims:
        kinds[code(claim["name"])].add(_kind(claim))
    overall = {name: found.pop() if len(found) == 1 else "mixed" for name, found in kinds.items()}
    sentences = []
    for letter, source in SOURCES.items():
        counts = Counter(kind for name, kind in overall.items() if name.startswith(letter))
        parts = [
            f"{counts[kind]} {_WORDS.get(kind, (kind, kind))[counts[kind] > 1]}"
            for kind in dict.fromkeys([*_WORDS, *counts])
            if counts[kind]
        ]
        if parts:
            said = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
            tested = f"{counts.total()} claim{'s' * (counts.total() > 1)}"
            sentences.append(f"We tested {tested} from {source}: {said}.")
    return sentences


def homes(chapters: Sequence[Chapter]) -> dict[str, tuple[Chapter, Row]]:
    """The last verdict on each claim, and the chapter that gives it."""
    ordered = sorted(chapters, key=lambda chapter: chapter.name)
    return {claim["name"]: (chapter, claim) for chapter in ordered for claim in chapter.claims}


def as_html(claims: Sequence[Row], chapters: Sequence[Chapter], anchored: bool = False) -> str:
    """The claims as a list, on one line. With ``anchored``, links to a claim may lead here."""
    figures = {figure.name: figure for chapter in chapters for figure in chapter.figures}
    judged = homes(chapters)
    items = []
    for claim in claims:
        text = {key: one_line(value) for key, value in claim.items()}
        home, last = judged[claim["name"]]
        if claim.get("evidence") and (figure := figures.get(claim["evidence"])):
            link = f'<a class="evidence" href="{figure.address}">See Figure {figure.number}</a>'
        elif anchored:
            link = ""
        else:
            address = f"{home.name}.html#{anchor(claim['name'])}"
            link = f'<a class="evidence" href="{address}">See chapter {home.number}</a>'
        place = f' id="{anchor(claim["name"])}"' if anchored and claim is last else ""
        source = SOURCES.get(claim["name"][:1], "the source").capitalize()
        items.append(
            f'<li{place}><p class="says">{text["says"]}</p>'
            f'<p><span class="verdict {make_id(_kind(claim))}">{text["verdict"]}</span> {link}</p>'
            f"<details{' open' * anchored}><summary>{source}’s claim "
            f'<span class="name">{text["name"]}</span>: how it was judged</summary>'
            f"<p><b>Rule.</b> {text['rule']}</p><p><b>Measured.</b> {text['figure']}</p>"
            "</details></li>"
        )
    return f'<ul class="claims">{"".join(items)}</ul>'


def write_into(chapters: Sequence[Chapter]) -> None:
    """Put the list in place of each table of claims."""
    for chapter in chapters:
        for cell in chapter.notebook.cells:
            for output in cell.get("outputs", []):
                if claims := note_of(output).get("claims"):
                    output.data["text/html"] = as_html(claims, chapters, anchored=True)
