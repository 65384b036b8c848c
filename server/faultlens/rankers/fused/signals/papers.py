"""The two papers' models, untuned, so that they mean what they meant in training."""

from faultlens.rankers.bnpdg.improved import improved_terms
from faultlens.rankers.fused.study import Signals, Study, log_rank
from faultlens.rankers.ngrams.counts import count_fragments
from faultlens.rankers.ngrams.models import bernoulli_graph
from faultlens.rankers.parameters import Mixture, TermWeights


def graph_model(study: Study) -> Signals:
    ranks = log_rank(bernoulli_graph.score(count_fragments(study.for_papers), Mixture()))
    return {
        "graph model's rank": ranks,
        "graph model's rank after": study.after(ranks - ranks.min()),
    }


def network(study: Study) -> Signals:
    terms = dict(
        zip(TermWeights.__struct_fields__, improved_terms(study.for_papers).table.T, strict=True)
    )
    return {
        "state that goes with failure": terms["state"],
        "reach to the output": terms["reach"],
        "posterior against prior": terms["lift"].clip(-3, 3),
    }
