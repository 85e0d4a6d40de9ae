"""What the notebooks show besides figures: source, computed sentences, findings and claims.

Findings, figures and claims also travel in the output's metadata, under the key ``elsr``. The
report reads them from there, and nbval, which ignores metadata, does not compare their digits.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display

from elsr.study.claims import Claim


def _markdown(text: str, **kept: Any) -> None:
    display({"text/markdown": text, "text/plain": text}, raw=True, metadata={"elsr": kept})


def as_text(name: object) -> str:
    """A user's name for a class or a file, made inert for use in a Markdown sentence."""
    # Each symbol in a span of its own, so that no formula typesetter pairs two dollar signs.
    return "".join(
        letter if letter.isalnum() or letter in " ,-" else f"<span>&#{ord(letter)};</span>"
        for letter in str(name)
    )


def show_source(*functions: Callable[..., Any]) -> None:
    """Show the library's own code, so that no notebook keeps a second copy."""
    source = "\n\n".join(inspect.getsource(function) for function in functions)
    _markdown(f"```python\n{source}```")


def say(sentence: str) -> None:
    """Show a computed sentence, in Markdown."""
    _markdown(sentence)


def finding(sentence: str, **metrics: Any) -> None:
    """Show a sentence that also opens the report, and keep its figures for metrics.json."""
    plain = {name: np.asarray(value).tolist() for name, value in metrics.items()}
    _markdown(f"**Finding.** {sentence}", finding=sentence, metrics=plain)


def show_table(table: pd.DataFrame, index: bool = True, **kept: Any) -> None:
    """Show every row and cell in full, as text: neither HTML nor a formula is interpreted."""
    html = table.to_html(index=index, border=0, na_rep="", justify="left")
    html = f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
    text = table.to_string(index=index, na_rep="")
    display({"text/html": html, "text/plain": text}, raw=True, metadata={"elsr": kept})


def show_claims(claims: Sequence[Claim]) -> None:
    """Show rows of the claims table, which also open the report."""
    rows = [asdict(claim) for claim in claims]
    table = pd.DataFrame(rows).set_axis(["", "Claim", "Rule", "Our figure", "Verdict"], axis=1)
    show_table(table, index=False, claims=rows)
