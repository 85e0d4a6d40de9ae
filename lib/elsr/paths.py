"""Where the notebooks, the digits and the committed results are, and how much data may load."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout keeps them beside lib/.
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parents[1]

NOTEBOOKS = _ROOT / "notebooks"
DATA = _ROOT / "data"
COMMITTED_STUDY = _ROOT / "reports" / "study"

# The default of max_gb. It is here so that the command line can show it without loading pandas.
DEFAULT_MAX_GB = 4.0
