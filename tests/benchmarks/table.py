"""The benchmark's page: method, hardware, and a line a row."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

METHOD = """\
Written by `make bench`. Each rival runs beside us on the same rows, and unless a note says
otherwise an SVM gets them at unit norm, as LRSR-eLSR scales them. Both sides have **one
thread**, and a time is processor time for fitting alone. A time is the best of two or three
turns. These run once: the blog's methods, the study, `elsr fit`, the 500 classes, and the fits to
6,000 images or more. A ratio is the rival's time over ours, and it moves with the machine and its
load. Splits use seed 0."""


def hardware():
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    processor = model[1] if model else platform.processor()
    libraries = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    blas = sorted({f"{pool['internal_api']} {pool['version']}" for pool in libraries})
    packages = [f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn")]
    return (
        f"Hardware: {processor}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}. "
        f"Software: Python {platform.python_version()}, {', '.join(packages + blas)}."
    )


def line(row):
    ratio = "" if row.ratio is None else f"{row.ratio:.1f}×"
    verdict = "" if row.met is None else "met" if row.met else "**not met**"
    return f"| {row.work} | {row.ours} | {row.rival} | {ratio} | {row.target} | {verdict} |"


def page(rows, skipped):
    """Markdown, given the rows and, for each contest that could not run, the reason."""
    header = "| Work | Ours | Against | Ratio | Target | Verdict |\n|---|---|---|--:|---|---|"
    sections = {
        "Results": "\n".join([header, *map(line, rows)]),
        "Notes": "\n".join(f"- **{row.work}.** {row.note}" for row in rows if row.note),
        "Skipped": "\n".join(f"- `{name}`: {reason}" for name, reason in skipped.items()),
    }
    body = [f"## {title}\n\n{text}" for title, text in sections.items() if text]
    return "\n\n".join(["# Benchmark", METHOD, hardware(), *body]) + "\n"
