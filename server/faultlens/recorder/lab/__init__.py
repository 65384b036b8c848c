"""A second pytest process that reruns tests: in depth, or with one change in memory."""
