"""Every ranker, by its public name."""

from faultlens.rankers import spectra
from faultlens.rankers.evidence import Ranker
from faultlens.rankers.fused.ranker import fused

RANKERS: dict[str, Ranker] = {
    "fused": fused,
    "tarantula": spectra.tarantula,
    "ochiai": spectra.ochiai,
    "dstar": spectra.dstar,
}
