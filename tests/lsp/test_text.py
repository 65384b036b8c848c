"""Users' text stays text, and a file has one identity however its URI is spelled."""

from pathlib import PureWindowsPath

import pygls.uris
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from faultlens.lsp import documents, wording

PIECES = [
    *"`*_[]()<>&|~#!\\ -+=.\n\tx1",
    *("``", "```", "<img src=x>", "[a](command:b)", "&lt;", "https://a.b", "![a](b)", "12. "),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


def rendered(markdown):
    """The pieces of a one-line list item, as (kind, text)."""
    tokens = MarkdownIt("commonmark").enable("strikethrough").parse(f"- {markdown}")
    assert {token.tag for token in tokens} <= {"ul", "li", "p", ""}
    assert len(tokens) <= 7
    return [(c.type, c.content) for t in tokens if t.type == "inline" for c in t.children]


@given(texts)
@settings(derandomize=True, max_examples=300)
def test_a_value_is_one_code_span(text):
    [(kind, content)] = rendered(wording.code(text))
    assert (kind, content.strip()) == ("code_inline", wording.one_line(text))


@given(texts)
@settings(derandomize=True, max_examples=500)
def test_a_reason_has_no_markup_but_its_quotes(text):
    pieces = rendered(wording.prose(text))
    assert {kind for kind, _ in pieces} <= {"text", "code_inline"}
    shown = "".join(content for _, content in pieces)
    assert shown.translate({96: None, 32: None}) == "".join(text.replace("`", "").split())


def test_quotes_become_code_and_addresses_no_links():
    assert wording.prose("with `<` as `<=`, see http://a") == r"with `<` as `<=`, see http\://a"


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///c%3A/My%20Code/%C3%A9%23%25.py", r"C:\My Code\é#%.py"),  # As VS Code spells it.
        ("file:///C:/my%20code/%c3%a9%23%25.py", r"C:\My Code\é#%.py"),  # As Neovim does.
        ("file://host/share/a.py", r"\\host\share\a.py"),
    ],
)
def test_windows_uris(monkeypatch, uri, path):
    monkeypatch.setattr(pygls.uris, "IS_WIN", True)
    monkeypatch.setattr(documents, "Path", PureWindowsPath)
    assert documents.path_of(uri) == PureWindowsPath(path)
    assert documents.path_of(documents.path_of(uri).as_uri()) == PureWindowsPath(path)
