"""LaTeX drawn as SVG when the book is built, so that a page needs no script and no network."""

import re
import xml.etree.ElementTree as ET
from functools import cache
from html import escape

import ziamath

# A formula as Jupyter finds it: before Markdown can read its *, _ and | as its own.
FORMULA = re.compile(
    r"""  ^[ ]*```.*?^[ ]*``` | (?P<ticks>`+).+?(?P=ticks) | \\.  # code and escapes are passed over
        | \$\$ (?P<display>.+?) \$\$
        | \$ (?P<inline>(?: [^$\\\n] | \\. | \n(?!\n) )+) \$ """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_NUMBER = r"\\q?quad *\(((?:\d|\\text\{paper)[^()]*)\)"
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.")
_OPENS = {"{", "(", "[", r"\{", r"\begin", r"\left", r"\langle"}
_CLOSES = {"}", ")", "]", r"\}", r"\end", r"\right", r"\rangle"}
_GAPS = {r"\quad": 1, r"\qquad": 2}
_OPERATORS = {"=", "+", "-", r"\le", r"\leq", r"\ge", r"\geq", r"\approx", r"\leftarrow"}
# A part of an equation with more tokens than this may be too wide for a phone.
_LONG = 30
_SIZE = 20
_GLYPHS: dict[str, str] = {}


def typeset(latex: str, inline: bool) -> ziamath.Latex:
    return ziamath.Latex(latex.strip(), size=_SIZE, inline=inline)


def numbers(latex: str) -> list[str]:
    """The numbers that a displayed equation bears, such as "5.3" and "paper 9"."""
    found = []
    for label in re.findall(_NUMBER, latex):
        own, _, papers = _plain(label).partition("paper")
        found += re.findall(r"\d+\.\d+", own)
        for first, last in re.findall(r"(\d+)(?: *(?:[-–]+|to) *(\d+))?", papers):
            found += [f"paper {n}" for n in range(int(first), int(last or first) + 1)]
    return found


def _plain(label: str) -> str:
    return " ".join(re.sub(r"\\text|[{}]|\\(?=[ ,;])", "", label).split())


@cache
def draw(latex: str, inline: bool) -> str:
    """HTML that scales with the text around it, and is copied and read aloud as its LaTeX."""
    dollars = "$" if inline else "$$"
    source = f'<span class="tex">{dollars}{escape(latex)}{dollars}</span>'
    if inline:
        return f'<span class="formula inline">{source}{_svg(latex, inline)}</span>'
    end = re.search(rf"(?:{_NUMBER} *)*$", latex)
    assert end
    parts = "".join(
        f'<span style="margin-left:{gap}em">{_svg(part, inline)}</span>'
        for gap, part in _parts(latex[: end.start()])
    )
    number = " ".join(f"({escape(_plain(label))})" for label in re.findall(_NUMBER, end[0]))
    return (
        f'<span class="formula display">{source}<span class="parts">{parts}</span>'
        f'<span class="number" aria-hidden="true">{number}</span></span>'
    )


def _parts(latex: str) -> list[tuple[float, str]]:
    """An equation cut where a narrow screen may break it: each part, after its gap in em."""
    tokens = _TOKEN.findall(latex.strip())
    parts: list[tuple[float, list[str]]] = [(0, [])]
    depth, in_norm = 0, False
    for token in tokens:
        current = parts[-1][1]
        outside = depth == 0 and not in_norm
        if outside and token == "\\\\":
            return [(0, latex)]
        if outside and token in _GAPS:
            parts.append((_GAPS[token], []))
            continue
        last = "".join(current).rstrip()
        binary = not last.endswith((*_OPERATORS, "^", "_", ","))
        if outside and token in _OPERATORS and binary and len(tokens) > _LONG and len(current) > 8:
            # The empty group keeps the space after a sign that now comes first.
            parts.append((0, ["{}"]))
        parts[-1][1].append(token)
        depth += (token in _OPENS) - (token in _CLOSES)
        in_norm ^= token in (r"\|", r"\lVert", r"\rVert", "|") and depth == 0
    return [(gap, text) for gap, part in parts if (text := "".join(part).strip())]


@cache
def _svg(latex: str, inline: bool) -> str:
    svg = typeset(latex, inline).svgxml()
    for glyph in svg.findall("symbol"):
        if glyph.attrib["id"] not in _GLYPHS:
            _GLYPHS[glyph.attrib["id"]] = ET.tostring(glyph, encoding="unicode")
        svg.remove(glyph)
    for part in svg.iter():
        if part.get("fill") == "black":
            del part.attrib["fill"]
        if part.get("stroke") == "black":
            part.set("stroke", "currentColor")
    _, top, width, height = (float(length) / _SIZE for length in svg.attrib["viewBox"].split())
    svg.attrib = {
        "viewBox": svg.attrib["viewBox"],
        "style": f"width:{width:.3f}em;vertical-align:{-top - height:.3f}em",
        "aria-hidden": "true",
    }
    return ET.tostring(svg, encoding="unicode")


def glyphs(page: str) -> str:
    """The outlines that the formulas on this page refer to; it holds each of them once."""
    used = sorted(set(re.findall(r'<use href="#([^"]+)"', page)) & _GLYPHS.keys())
    return f'<svg class="glyphs" aria-hidden="true">{"".join(map(_GLYPHS.__getitem__, used))}</svg>'
