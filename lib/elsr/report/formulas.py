"""LaTeX drawn as SVG when the report is built, so that a page needs no script and no network."""

import xml.etree.ElementTree as ET

import ziamath

_SIZE = 20


def typeset(latex: str, inline: bool) -> ziamath.Latex:
    return ziamath.Latex(latex.strip(), size=_SIZE, inline=inline)


class Formulas:
    """The formulas of a report, which share one outline of each glyph."""

    def __init__(self) -> None:
        self._glyphs: dict[str, ET.Element] = {}

    def draw(self, latex: str, inline: bool) -> str:
        """HTML that scales with the text around it and stands on its baseline."""
        svg = typeset(latex, inline).svgxml()
        for glyph in svg.findall("symbol"):
            self._glyphs[glyph.attrib["id"]] = glyph
            svg.remove(glyph)
        for part in svg.iter():
            if part.get("fill") == "black":
                del part.attrib["fill"]
        _, top, width, height = (float(length) / _SIZE for length in svg.attrib["viewBox"].split())
        svg.attrib = {
            "viewBox": svg.attrib["viewBox"],
            "style": f"--width:{width:.3f}em;vertical-align:{-top - height:.3f}em",
            "role": "img",
            "aria-label": " ".join(latex.split()),
        }
        kind = "inline" if inline else "display"
        return f'<span class="formula {kind}">{ET.tostring(svg, encoding="unicode")}</span>'

    def glyphs(self) -> str:
        """The outlines that the drawn formulas refer to; a page holds them once."""
        svg = ET.Element("svg", {"class": "glyphs", "aria-hidden": "true"})
        svg.extend(self._glyphs.values())
        return ET.tostring(svg, encoding="unicode")
