"""Every ranker, by its public name."""

from faultlens.rankers import spectra
from faultlens.rankers.evidence import Ranker

RANKERS: dict[str, Ranker] = {
    "tarantula": spectra.tarantula,
    "ochiai": spectra.ochiai,
    "dstar": spectra.dstar,
}
