"""A notebook's Markdown, code and outputs as HTML."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from html import escape
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from elsr.report.formulas import Formulas

# As in Jupyter, formulas are lifted out before Markdown can read their *, _ and | as its own.
FORMULA = re.compile(
    r"""  ^[ ]*```.*?^[ ]*``` | (?P<ticks>`+).+?(?P=ticks) | \\.  # code and escapes are passed over
        | \$\$ (?P<display>.+?) \$\$
        | \$ (?P<inline>(?: [^$\\\n] | \\. | \n(?!\n) )+) \$ """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
# Where a formula was: its number, between two characters of Unicode's private area.
_PLACE = re.compile("\ue000([0-9]+)\ue001")
# A browser would break the line between a formula and the punctuation that touches it.
_UNBROKEN = re.compile(f"[(]?{_PLACE.pattern}[-.,;:?!)]+")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Heading:
    level: int
    anchor: str
    html: str
    text: str


def python(source: str) -> str:
    """Highlighted code."""
    spans = highlight(source, PythonLexer(), HtmlFormatter(nowrap=True))
    return f'<pre class="code"><code>{spans}</code></pre>'


class Renderer:
    """Renders the parts of one page, and collects its headings on the way."""

    def __init__(self, notebooks: Collection[str], formulas: Formulas) -> None:
        self.headings: list[Heading] = []
        self._formulas = formulas
        self._pages = {f"{name}.ipynb": f"{name}.html" for name in notebooks}
        self._parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        self._parser.options["highlight"] = lambda code, language, _: (
            python(code) if language == "python" else ""
        )

    def cell(self, cell: NotebookNode) -> str:
        if cell.cell_type == "markdown":
            return self.markdown(cell.source)
        if cell.cell_type != "code" or not cell.source.strip():
            return ""
        return python(cell.source) + "".join(map(self._output, cell.outputs))

    def markdown(self, text: str) -> str:
        drawn: list[str] = []

        def lift(match: re.Match[str]) -> str:
            if not (latex := match["display"] or match["inline"]):
                return match[0]
            drawn.append(self._formulas.draw(latex, inline=not match["display"]))
            return f"\ue000{len(drawn) - 1}\ue001"

        def html(tokens: list[Token]) -> str:
            page = self._parser.renderer.render(tokens, self._parser.options, {})
            page = _UNBROKEN.sub(r'<span class="unbroken">\g<0></span>', page)
            return _PLACE.sub(lambda place: drawn[int(place[1])], page)

        tokens = self._parser.parse(FORMULA.sub(lift, text))
        for token, following in zip(tokens, tokens[1:], strict=False):
            for part in following.children or []:
                if part.type == "link_open":
                    self._relink(part)
            if token.type == "heading_open":
                words = [
                    part.content for part in following.children or [] if "html" not in part.type
                ]
                title = _PLACE.sub("", "".join(words)).strip()
                token.attrs["id"] = anchor = self._anchor(title)
                self.headings.append(Heading(int(token.tag[1]), anchor, html([following]), title))
        return html(tokens)

    def _anchor(self, title: str) -> str:
        """Jupyter's own anchor, so that one link serves the notebook and the page."""
        anchor = title.replace(" ", "-")
        while any(heading.anchor == anchor for heading in self.headings):
            anchor += "-"
        return anchor

    def _relink(self, link: Token) -> None:
        """Point a link at the notebook's page, or drop it if its file is not in the report."""
        target = urlsplit(str(link.attrs["href"]))
        if target.scheme or not target.path:
            return
        if page := self._pages.get(target.path.removeprefix("./")):
            link.attrs["href"] = target._replace(path=page).geturl()
        else:
            del link.attrs["href"]

    def _output(self, output: NotebookNode) -> str:
        data = output.get("data", {})
        if "image/png" in data:
            picture = "".join(data["image/png"].split())
            return f'<figure><img alt="A figure" src="data:image/png;base64,{picture}"></figure>'
        if "text/markdown" in data:
            kind = "finding" if "finding" in output.metadata.get("elsr", {}) else "computed"
            return f'<div class="{kind}">{self.markdown(data["text/markdown"])}</div>'
        if "text/html" in data:
            return f'<div class="table">{data["text/html"]}</div>'
        if output.output_type == "error":
            text = f"{output.ename}: {output.evalue}"
        else:
            text = output.get("text") or data.get("text/plain", "")
        return f'<pre class="output">\n{escape(_TERMINAL_COLOUR.sub("", text))}</pre>'
