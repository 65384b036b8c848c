import argparse
import inspect
import io
import re
import tokenize

import pytest

from faultlens.store.merging.continuations import spans_of

AWKWARD = r"""
x = "a\"(" + 'b\\' \
    + '''
    ) # '' \''' '''
y = {  # ]
    1: [""],

}
"""


@pytest.mark.parametrize(
    "text", [AWKWARD, *map(inspect.getsource, (argparse, re, tokenize))], ids=len
)
def test_statements_span_what_pythons_tokenizer_says(text):
    expected, first = [], None
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.NEWLINE:
            expected.append((first, token.start[0]))
            first = None
        elif first is None and token.string.strip() and token.type != tokenize.COMMENT:
            first = token.start[0]
    lines = [line for first, last in expected for line in range(first, last + 1)]
    assert spans_of(lines, "a.py", text) == expected


@pytest.mark.parametrize(("path", "text"), [("a.js", "it(() => {\nx})"), ("a.py", "(\nx\n")])
def test_other_languages_and_broken_files_keep_their_lines(path, text):
    assert spans_of([1, 2], path, text) == [(1, 1), (2, 2)]
