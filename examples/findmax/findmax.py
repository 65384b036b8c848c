"""The program findmax (Yu et al., 2017), with the paper's fault."""


def findmax(read):
    """Read a count, then that many integers, and give the greatest."""
    i = 0
    n = read()
    greatest = 0
    while i < n:
        v = read()
        if v > greatest:
            greatest = v
        i += 1
    return greatest
