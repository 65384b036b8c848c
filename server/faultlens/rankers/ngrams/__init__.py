"""The n-gram models of control flow, from the paper on the Bernoulli graph model."""
