"""A claim from the blog or the paper, with the rule that judges it."""

from dataclasses import dataclass

HOLDS = "holds"
DOES_NOT_HOLD = "does not hold"
INCONCLUSIVE = "inconclusive"
NOT_APPLICABLE = "not applicable"


@dataclass(frozen=True)
class Claim:
    """One row of the claims table. Every field is plain text."""

    name: str
    says: str
    rule: str
    figure: str
    verdict: str
