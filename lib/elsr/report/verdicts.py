"""The claims in plain words, each linked to the figure that supports its verdict."""

from collections import Counter
from collections.abc import Mapping, Sequence

from docutils.nodes import make_id

from elsr.report.chapters import Chapter, one_line
from elsr.report.results import note_of
from elsr.study.claims import is_for_one_set

Row = Mapping[str, str]

SOURCES = {"B": "the blog", "P": "the paper"}
# Each verdict as it is said of one claim and of several.
_WORDS = {
    "holds": ("holds", "hold"),
    "holds on some sets": ("holds on some data sets only", "hold on some data sets only"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "does not hold": ("does not hold", "do not hold"),
    "not applicable": ("does not apply to this run", "do not apply to this run"),
}


def _shown(claims: Sequence[Row]) -> list[Row]:
    return [claim for claim in claims if not is_for_one_set(claim["name"])]


def anchor(name: str) -> str:
    return make_id(f"claim {name}")


def tally(claims: Sequence[Row]) -> list[str]:
    """One sentence per source, which counts its verdicts."""
    verdicts, sentences = {it["name"]: it["verdict"] for it in _shown(claims)}, []
    for letter, source in SOURCES.items():
        counts = Counter(kind for name, kind in verdicts.items() if name.startswith(letter))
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
    return {
        claim["name"]: (chapter, claim) for chapter in ordered for claim in _shown(chapter.claims)
    }


def as_html(claims: Sequence[Row], chapters: Sequence[Chapter], anchored: bool = False) -> str:
    """The claims as a list, on one line. With ``anchored``, links to a claim may lead here."""
    figures = {figure.name: figure for chapter in chapters for figure in chapter.figures}
    judged = homes(chapters)
    items = []
    for claim in _shown(claims):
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
        others = text.get("disagree")
        mark = f'<span class="disagree">* Readings that disagree: {others}.</span>' * bool(others)
        items.append(
            f'<li{place}><p class="says">{text["says"]}</p><p><span class="verdict '
            f'{make_id(claim["verdict"])}">{text["verdict"]}{"*" * bool(others)}</span> {link}</p>'
            f'<p class="measured">{text["figure"]} {mark}</p>'
            f'<details><summary>{source}’s claim <span class="name">{text["name"]}</span>: the rule'
            f"</summary><p>{text['rule']}.</p></details></li>"
        )
    return f'<ul class="claims">{"".join(items)}</ul>'


def write_into(chapters: Sequence[Chapter]) -> None:
    """Put the list in place of each table of claims."""
    for chapter in chapters:
        for cell in chapter.notebook.cells:
            for output in cell.get("outputs", []):
                if claims := note_of(output).get("claims"):
                    output.data["text/html"] = as_html(claims, chapters, anchored=True)
