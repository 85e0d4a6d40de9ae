"""The book's pages that are not notebooks, from the folder ``book``."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from docutils.nodes import make_id
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

from elsr.report import verdicts
from elsr.report.chapters import Chapter, Figure, as_myst, one_line, title_of
from elsr.report.parameters import KERNEL
from elsr.study.claims import LIMITS

BOOK = Path(__file__).with_name("book")
NAMES = ("index", "opening", "conclusion", "glossary", "notation", "references", "teaching", "run")
YOUR_DATA = "09_your_data"
_HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)
_ENTRY = re.compile(r"^\*\*(.+?)\*\*: ", re.MULTILINE)

_TEMPLATES = Environment(
    loader=FileSystemLoader(BOOK), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters["text"] = one_line
_TEMPLATES.filters["first_sentence"] = lambda text: re.split(r"(?<=\.)\s+(?=[A-Z])", text)[0]


def sources(chapters: Sequence[Chapter], summary: dict[str, Any], reading: str) -> dict[str, str]:
    """Each page's MyST Markdown by its name. ``reading`` says how a user's data were read."""
    with_findings = [chapter for chapter in chapters if chapter.findings]
    lead = None
    if {"data", "study"} & set(summary["overrides"]):
        lead = min(with_findings, key=lambda chapter: chapter.name != YOUR_DATA, default=None)
    headlines = [(it.number, text) for it in chapters for text in it.headlines]
    others = [(it.number, it.findings[0]) for it in with_findings if it is not lead]
    claims = summary["claims"]
    context = summary | {
        "chapters": sorted(chapters, key=lambda chapter: chapter is not lead),
        "in_order": chapters,
        "lead": lead,
        "reading": reading,
        "headlines": headlines or others[:2],
        "picture": _picture(chapters, lead),
        "tally": verdicts.tally(claims),
        "verdicts": verdicts.as_html(claims, chapters) if claims else "",
        "limits": LIMITS,
    }
    computed = ("index", "opening", "conclusion", "run")
    pages = {name: _TEMPLATES.get_template(f"{name}.md").render(context) for name in computed}
    pages |= {name: as_myst(read(name)) for name in ("notation", "teaching")}
    pages["references"] = _as_glossary(as_myst(read("references")), [])
    return pages | {"glossary": _as_glossary(as_myst(read("glossary")), _sections(chapters))}


def read(name: str) -> str:
    return (BOOK / f"{name}.md").read_text(encoding="utf-8")


def start_page(chapters: dict[str, NotebookNode]) -> NotebookNode:
    """The notebook that JupyterLab opens first: the chapters, how to work, and the reference."""
    listing = "\n".join(
        f"- [{title_of(chapter, name)}]({name}.ipynb)" for name, chapter in chapters.items()
    )
    texts = [read("start").replace("{chapters}", listing)]
    texts += map(read, ("notation", "glossary", "references"))
    cells = [new_markdown_cell(text.strip()) for text in texts]
    return new_notebook(cells=cells, metadata=KERNEL)


def _picture(chapters: Sequence[Chapter], lead: Chapter | None) -> Figure | None:
    """The user's own first figure, or else the classifier's weights as images."""
    figures = lead.figures if lead else [f for chapter in chapters for f in chapter.figures]
    return min(figures, key=lambda figure: figure.name != "weight-images", default=None)


def _sections(chapters: Sequence[Chapter]) -> list[tuple[str, str]]:
    """A link to each section, and its prose on one line, with its heading in bold."""
    sections = []
    for chapter in chapters:
        prose = "\n".join(it.source for it in chapter.notebook.cells if it.cell_type == "markdown")
        _, *parts = _HEADING.split(re.sub(r"(?s)```.*?```", "", prose))
        for heading, text in zip(parts[::2], parts[1::2], strict=True):
            words = f"Chapter {chapter.number}: {heading.lstrip('0123456789. ')}"
            link = f"[{words}]({chapter.name}.html#{make_id(heading.replace('$', ''))})"
            # The opening only announces what the sections below it teach.
            opens = heading == chapter.title
            sections.append((opens, link, " ".join(f"{text} **{heading}**".split())))
    return [(link, text) for _, link, text in sorted(sections, key=lambda it: it[0])]


def _taught_in(term: str, sections: Sequence[tuple[str, str]]) -> str:
    """The first section that sets the term in bold or, failing that, uses it."""
    words = re.escape(term.removesuffix("s"))
    for pattern in (rf"\*\*{words}\w*\*\*", rf"\*\*\w[^*]*\b{words}[^*]*(?<! )\*\*", rf"\b{words}"):
        for link, text in sections:
            if re.search(pattern, text, re.IGNORECASE):
                return f" See {link}."
    return ""


def _as_glossary(page: str, sections: Sequence[tuple[str, str]]) -> str:
    """Make each run of entries a Sphinx glossary, whose terms can be linked and searched for."""
    blocks, listing = [], False
    for block in page.split("\n\n"):
        entry = _ENTRY.match(block)
        if entry:
            marker = "" if listing else "{.glossary}\n"
            block = f"{marker}{entry[1]}\n: {' '.join(block[entry.end() :].split())}"
            block += "" if "](" in block else _taught_in(entry[1], sections)
        blocks.append(block)
        listing = bool(entry)
    return "\n\n".join(blocks)
