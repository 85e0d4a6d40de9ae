"""Run the notebooks and turn them into one offline report.

`build.build_report` is the whole of it: `parameters` and `values` check the request, `execution`
runs the notebooks, `results` gathers what they found, `pages` draws them through `markup` and
`formulas`, and `folder` writes the files.
"""

from elsr.report.results import read_metrics

__all__ = ["read_metrics"]
