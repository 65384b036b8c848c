"""Every ranker, by its public name."""

from faultlens.rankers import spectra
from faultlens.rankers.bnpdg.ranker import bnpdg
from faultlens.rankers.evidence import Ranker
from faultlens.rankers.fused.ranker import fused
from faultlens.rankers.ngrams import models
from faultlens.rankers.rankcp import rankcp
from faultlens.rankers.sober import sober
from faultlens.rankers.transitions import cause_transitions

RANKERS: dict[str, Ranker] = {
    "fused": fused,
    "bnpdg": bnpdg,
    "bernoulli-graph": models.chosen_graph_model,
    "bernoulli-fragment": models.bernoulli_fragment,
    "multinomial": models.multinomial,
    "unigram": models.unigram,
    "rankcp": rankcp,
    "sober": sober,
    "cause-transitions": cause_transitions,
    "tarantula": spectra.tarantula,
    "ochiai": spectra.ochiai,
    "dstar": spectra.dstar,
}
