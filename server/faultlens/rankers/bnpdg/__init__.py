"""The Bayesian network based program dependence graph (Yu, Liu, Yang and Liu, 2017)."""
