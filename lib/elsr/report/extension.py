"""What the book adds to Sphinx: formulas as SVG, links, pictures, and search from disk."""

import json
import re
from collections.abc import Sequence
from html.entities import html5
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

from elsr.report import formulas, links
from elsr.report.chapters import Chapter

_NOT_QUOTED = re.compile(r"<(svg|script|summary)\b.*?</\1>|<img[^>]*>|</?span[^>]*>", re.DOTALL)
_TEX = re.compile(r'<span class="tex">(.*?)</span>')
_SIGNS = {"lambda": "λ", "|": "‖", "top": "ᵀ", "times": "×", "le": "≤", "ge": "≥", "sum": "Σ"}


def _as_letters(formula: re.Match[str]) -> str:
    """A formula as plain text for a search result: Greek letters, and no TeX."""

    def letter(command: re.Match[str]) -> str:
        return _SIGNS.get(command[1]) or html5.get(f"{command[1]};", " ")

    return re.sub(r"[${}_^]", "", re.sub(r"\\([A-Za-z]+|.)", letter, formula[1]))


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_html_math_renderer("elsr", (_visit_formula, None), (_visit_formula, None))
    return {}


def _visit_formula(writer: HTML5Translator, node: nodes.math | nodes.math_block) -> None:
    writer.body += [f'<span id="{anchor}"></span>' for anchor in node["ids"]]
    latex = " ".join(node.astext().split())
    writer.body.append(formulas.draw(latex, isinstance(node, nodes.math)))
    raise nodes.SkipNode


def connect(app: Sphinx, chapters: Sequence[Chapter]) -> None:
    """Have this build link its pages to the chapters, and show their pictures."""
    pictures = {figure.address: figure.png for chapter in chapters for figure in chapter.figures}
    texts: dict[str, str] = {}

    def entries(page: str) -> dict[str, str]:
        listed = app.env.get_domain("std").get_objects()
        return {
            name: f"{page}.html#{anchor}"
            for name, _, kind, home, anchor, _ in listed
            if kind == "term" and home == page
        }

    def add_links(_: Sphinx, page: nodes.document, name: str) -> None:
        app.env.metadata[name]["nosearch"] = True  # search.js needs no index of Sphinx's
        links.mend_addresses(page, app.env.all_docs)
        links.anchor_equations(page)
        terms = entries("glossary") if name not in ("glossary", "references", "index") else {}
        links.Linker(name, chapters, terms, entries("references")).link(page)
        _keep_punctuation_with_formulas(page)

    def add_pictures(_: Sphinx, name: str, template: str, context: dict, page: object) -> None:
        if body := context.get("body"):
            texts[f"{name}.html"] = _NOT_QUOTED.sub("", _TEX.sub(_as_letters, body))
            context["body"] = re.sub(
                r'(?<=<img src=")[^"]+',
                lambda src: (
                    f"data:image/png;base64,{pictures[src[0]]}" if src[0] in pictures else src[0]
                ),
                body + formulas.glyphs(body),
            )

    def write_texts(*_: object) -> None:
        script = f"const PAGES = {json.dumps(texts)};\n"
        (app.outdir / "searchpages.js").write_text(script, encoding="utf-8")

    app.connect("build-finished", write_texts)
    app.connect("doctree-resolved", add_links)
    app.connect("html-page-context", add_pictures)


def _keep_punctuation_with_formulas(page: nodes.document) -> None:
    """A browser would break the line between a formula and the comma that follows it."""
    for formula in list(page.findall(nodes.math)):
        parent, place = formula.parent, formula.parent.index(formula)
        after = parent[place + 1] if place + 1 < len(parent) else None
        if isinstance(after, nodes.Text) and (marks := re.match(r"[-.,;:?!)]+", after)):
            together = nodes.inline("", "", formula, nodes.Text(marks[0]), classes=["unbroken"])
            parent[place : place + 2] = [together, nodes.Text(after[marks.end() :])]
