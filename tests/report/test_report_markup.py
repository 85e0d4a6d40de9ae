"""Markdown, formulas and outputs as the report's pages show them."""

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_output

from elsr.report.formulas import Formulas
from elsr.report.markup import Renderer
from elsr.tutorial.display import as_text


def render(text):
    return BeautifulSoup(Renderer(["05_steps"], Formulas()).markdown(text), "html.parser")


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("$a_*$ and $b_*$", ["a_*", "b_*"]),
        ("Then\n$$\na\n+ b\n- c\n$$\nfollows.", ["a + b - c"]),
        ("| norm |\n|---|\n| $\\|W\\|$ and $|x|$ |", [r"\|W\|", "|x|"]),
        ("$a +\nb$", ["a + b"]),
        ("`$a$` and $b$", ["b"]),
        ("```python\nprint('$a$')\n```\n$b$", ["b"]),
        (r"\$5 or \$6", []),
        ("$5\n\n$6", []),
    ],
)
def test_formulas_are_found_as_jupyter_finds_them(text, formulas):
    assert [svg["aria-label"] for svg in render(text).select("svg")] == formulas


def test_a_page_holds_each_glyph_once():
    formulas = Formulas()
    html = formulas.draw("x + x", inline=True) + formulas.draw("x^y", inline=False)
    page = BeautifulSoup(html + formulas.glyphs(), "html.parser")
    glyphs = sorted("#" + symbol["id"] for symbol in page.select("symbol"))
    assert glyphs == sorted({use["href"] for use in page.select("use")})
    assert len(glyphs) == 3


@pytest.mark.parametrize(
    ("target", "href"),
    [
        ("05_steps.ipynb", "05_steps.html"),
        ("./05_steps.ipynb#The-loop", "05_steps.html#The-loop"),
        ("06_left_out.ipynb", None),
        ("#Recap", "#Recap"),
        ("https://example.org/05_steps.ipynb", "https://example.org/05_steps.ipynb"),
    ],
)
def test_links_to_notebooks_lead_to_pages(target, href):
    assert render(f"See [this]({target}).").a.get("href") == href


def test_headings_get_jupyters_anchors_and_never_share_one():
    first, second = render("## The `loop` again\n\n## The loop again").select("h2")
    assert first["id"] == "The-loop-again" != second["id"]


def test_a_solution_is_folded_and_highlighted():
    html = render(
        "<details><summary>Solution</summary>\n\n```python\nassert 1 < 2\n```\n\n</details>"
    )
    assert html.select_one("details > pre").text == "assert 1 < 2\n"
    assert html.select_one("details .k").text == "assert"


def test_printed_text_is_not_html():
    cell = new_code_cell("print('<b>')", outputs=[new_output("stream", text="<b>$x$")])
    html = BeautifulSoup(Renderer([], Formulas()).cell(cell), "html.parser")
    assert html.select_one(".output").text.strip() == "<b>$x$"
    assert html.b is None


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text("ab1$_*`<>&#[]()\\|{}!手\ue000\ue001"))
def test_any_name_comes_back_as_it_was(name):
    assert render(f"Of {as_text(name)} and {as_text(name)}.").p.text == f"Of {name} and {name}."
