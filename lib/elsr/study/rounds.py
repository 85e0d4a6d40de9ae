"""``python -m elsr.study.rounds`` writes the committed curves of accuracy against iterations."""

import sys

from elsr.tutorial import rounds

if __name__ == "__main__":
    rounds.main()
else:
    sys.modules[__name__] = rounds
