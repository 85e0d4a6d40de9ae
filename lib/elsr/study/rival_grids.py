"""The settings that the study tries for each method that LRSR-eLSR is compared with.

The ridge penalty matters most: at unit norm its best value runs from about 0.001 on Yale B to about
3 on MNIST. Each full grid therefore sweeps it by half decades, with room at both ends. The other
settings come from hold-out accuracy inside the training rows of splits seeded from 1000 up, which
the study does not use.
"""

from elsr.models.baselines.cdpl import CDPL
from elsr.models.baselines.dlsr import DLSR
from elsr.models.baselines.fdlsr import FDLSR
from elsr.models.baselines.ics_dlsr import ICSDLSR
from elsr.models.baselines.lis_stlsr import LISStLSR
from elsr.models.baselines.lrdlsr import LRDLSR
from elsr.models.baselines.lsr import LSR
from elsr.models.baselines.relsr import ReLSR
from elsr.models.baselines.salpl import SALPL
from elsr.models.baselines.sn_tsl import SNTSL
from elsr.models.projection import ProjectionClassifier

Setting = dict[str, float]

_PENALTIES = (1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)


def _sweep(penalty: str, *others: Setting) -> list[Setting]:
    """Twelve ridge penalties, which take the other settings in turn."""
    turns = others or ({},)
    return [{penalty: value, **turns[i % len(turns)]} for i, value in enumerate(_PENALTIES)]


# Where two settings take turns, the first is the authors', so each grid holds their reference.
RIVALS: dict[str, tuple[ProjectionClassifier, list[Setting]]] = {
    "LSR": (LSR(), _sweep("beta")),
    "DLSR": (DLSR(), _sweep("lam")),
    "ReLSR": (ReLSR(), _sweep("beta")),
    "ICSDLSR": (ICSDLSR(), _sweep("lambda_r", {"lambda_e": 0.2}, {"lambda_e": 1.0})),
    "LRDLSR": (
        LRDLSR(),
        _sweep("lam", {"beta": 0.1, "gamma": 0.1}, {"beta": 0.01, "gamma": 0.01}),
    ),
    "FDLSR": (FDLSR(), _sweep("beta", {"alpha": 1.0}, {"alpha": 0.1})),
    "SNTSL": (SNTSL(), _sweep("lam", {"beta": 1.0}, {"beta": 10.0})),
    # The rebuilt methods cost far more, so they get four settings and 30 rounds.
    "SALPL": (SALPL(max_iter=30), [{"lambda1": value} for value in (0.005, 0.05, 0.5, 5.0)]),
    "CDPL": (CDPL(max_iter=30), [{"eta": value} for value in (0.005, 0.05, 0.5, 5.0)]),
    "LISStLSR": (LISStLSR(max_iter=30), [{"lambda1": value} for value in (0.001, 0.01, 0.1, 1.0)]),
}
