"""The verdicts of the two papers' models."""

from faultlens.rankers.bnpdg.ranker import bnpdg
from faultlens.rankers.fused.study import Signals, Study, log_rank
from faultlens.rankers.ngrams.models import bernoulli_graph


def graph_model(study: Study) -> Signals:
    scores = bernoulli_graph(study.evidence).values
    return {
        "bernoulli-graph rank": log_rank(scores),
        "bernoulli-graph rank after": study.after(log_rank(scores) - log_rank(scores).min()),
    }


def network(study: Study) -> Signals:
    return {"bnpdg rank": log_rank(bnpdg(study.evidence).values)}
