"""Each module turns one kind of evidence into named numbers for every candidate."""
