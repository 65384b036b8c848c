"""The default ranker, which weighs every kind of evidence."""
