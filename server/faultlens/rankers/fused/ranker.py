"""The fused ranker."""

from faultlens.rankers import spectra
from faultlens.rankers.evidence import Evidence, Scores


def fused(evidence: Evidence) -> Scores:
    ochiai = spectra.ochiai(evidence)
    return Scores((ochiai.values + spectra.tarantula(evidence).values) / 2, ochiai.reason)
