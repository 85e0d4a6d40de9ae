"""``python -m elsr.study.summary`` refreshes all that is computed from the committed study."""

import sys

from elsr.report import summary

if __name__ == "__main__":
    summary.main()
else:
    sys.modules[__name__] = summary
