"""The report's HTML: an index, and a page for each notebook."""

from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from nbformat import NotebookNode

from elsr.report.formulas import Formulas
from elsr.report.markup import Heading, Renderer
from elsr.report.results import read_findings
from elsr.study.claims import LIMITS

_TEMPLATES = Environment(
    loader=PackageLoader("elsr.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Chapter:
    name: str
    title: str
    sections: list[Heading]
    findings: list[str]
    body: str


def render(
    notebooks: dict[str, NotebookNode], summary: dict[str, Any], lead: str | None
) -> dict[str, str]:
    """Each page by its file name. ``lead`` names a notebook that comes before the others."""
    formulas = Formulas()
    chapters = [
        _chapter(name, notebooks[name], Renderer(notebooks, formulas))
        for name in sorted(notebooks, key=lambda name: name != lead)
    ]
    shared = {"chapters": chapters, "formulas": formulas}
    pages = {
        f"{chapter.name}.html": _TEMPLATES.get_template("notebook.html").render(
            shared, chapter=chapter, place=place
        )
        for place, chapter in enumerate(chapters)
    }
    pages["index.html"] = _TEMPLATES.get_template("index.html").render(
        shared | summary, lead=lead, limits=LIMITS, markdown=Renderer(notebooks, formulas).markdown
    )
    return pages


def _chapter(name: str, notebook: NotebookNode, renderer: Renderer) -> Chapter:
    body = "\n".join(map(renderer.cell, notebook.cells))
    title = next((heading.text for heading in renderer.headings if heading.level == 1), name)
    sections = [heading for heading in renderer.headings if heading.level in (2, 3)]
    return Chapter(name, title, sections, read_findings(notebook), body)
