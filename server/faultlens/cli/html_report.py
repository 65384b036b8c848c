"""`--format html`: one page that needs no script, and loads nothing."""

import base64
import hashlib
import html
from bisect import bisect_left
from collections.abc import Iterable
from importlib.resources import files
from itertools import groupby

from faultlens.cli import phrases
from faultlens.cli.terminal import printable
from faultlens.engine.report import Link, Report, Span, Suspect

_MOST_TESTS = 50
_CONTEXT = 3
# From which probability, or share of the way from the lowest score to the highest, each heat is.
_PROBABILITIES = (0.002, 0.02, 0.1, 0.3)
_SHARES = (0.25, 0.5, 0.75, 0.999)


class _Markup(str):
    """Text that is HTML already. Any other is escaped."""


def _joined(children: Iterable[str]) -> _Markup:
    parts = (c if isinstance(c, _Markup) else html.escape(printable(c)) for c in children)
    return _Markup("".join(parts))


def _tag(name: str, *children: str, **attributes: str) -> _Markup:
    pairs = "".join(f' {key.rstrip("_")}="{_joined([v])}"' for key, v in attributes.items() if v)
    return _Markup(f"<{name}{pairs}>{_joined(children)}</{name}>")


def _prose(text: str) -> _Markup:
    """Reasons quote code in backticks."""
    parts = text.split("`") if text.count("`") % 2 == 0 else [text]
    return _joined(_tag("code", part) if index % 2 else part for index, part in enumerate(parts))


def _list(name: str, items: Iterable[str], class_: str = "") -> _Markup:
    rows = [_tag("li", item) for item in items]
    return _tag(name, *rows, class_=class_) if rows else _Markup()


def as_html(report: Report, top: int, values: bool) -> bytes:
    """All of the report's suspects colour the source; the first `top` are explained."""
    style = files("faultlens.cli").joinpath("report.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    page = _Page(report, top, values)
    head = (
        '<meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" '
        f"content=\"default-src 'none'; style-src 'sha256-{digest}'\">"
        f"{_tag('title', f'Faultlens: {phrases.verdicts(report.tests)}')}<style>{style}</style>"
    )
    body = _tag("body", page.summary(), _tag("main", *page.sources()))
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head>{body}</html>\n'.encode()


class _Page:
    def __init__(self, report: Report, top: int, values: bool) -> None:
        self._report, self._values = report, values
        several = len(report.groups) > 1
        self._lists = [(g.tests, g.suspects[:top]) for g in report.groups] if several else []
        self._lists = self._lists or [((), report.suspects[:top])]
        listed = [suspect for _, suspects in self._lists for suspect in suspects]
        spans = [s.span for s in (*report.suspects, *listed)]
        spans += [link.span for suspect in listed for link in _links(suspect)]
        spans += [test.span for test in report.failing[:_MOST_TESTS] if test.span]
        paths = dict.fromkeys(span.path for span in spans if span.path in report.sources)
        self._numbers = {path: number for number, path in enumerate(paths)}
        self._spans, self._listed = spans, listed

    def summary(self) -> _Markup:
        report = self._report
        failing = [
            _joined(
                [
                    self._anchor(test.span, test.name) if test.span else test.name,
                    phrases.tags(test),
                    _tag("pre", test.message) if self._values and test.message else "",
                ]
            )
            for test in report.failing[:_MOST_TESTS]
        ]
        if (more := len(report.failing) - _MOST_TESTS) > 0:
            failing.append(_joined([f"and {more:,} more"]))
        parts = [
            _tag("h1", "Faultlens"),
            _tag("p", f"{phrases.verdicts(report.tests)}. Ranked by {report.ranker}."),
            _list("ul", failing, "failing"),
            _list("ul", map(_prose, report.notes), "notes"),
        ]
        for tests, suspects in self._lists if self._listed else ():
            more_tests = f" and {len(tests) - 1} more" if len(tests) > 1 else ""
            parts.append(
                _tag("h2", f"Suspects for {tests[0]}{more_tests}" if tests else "Suspects")
            )
            parts += [self._card(rank, suspect) for rank, suspect in enumerate(suspects, 1)]
        if not self._listed:
            parts.append(_tag("p", phrases.why_no_suspects(report)))
        return _tag("aside", *parts)

    def _card(self, rank: int, suspect: Suspect) -> _Markup:
        why = [*map(_prose, phrases.details(suspect))]
        if link := suspect.divergence:
            why.append(self._link(link, _prose(link.label)))
        values = [_tag("code", phrases.value(note)) for note in suspect.values if self._values]
        chain = [self._link(link, _tag("code", link.label)) for link in suspect.chain]
        edit = _tag("pre", suspect.edit.replacement.strip()) if suspect.edit else ""
        parts = {
            "Why": _list("ul", why),
            "Values": _list("ul", values),
            "From here to the failed check": _list("ol", chain),
            "An edit to try": edit,
        }
        folds = [
            _tag(
                "details",
                _tag("summary", title),
                part,
                open="open" * (rank == 1 and title == "Why"),
            )
            for title, part in parts.items()
            if part
        ]
        return _tag(
            "article",
            _tag(
                "h3",
                _tag("span", f"{rank}. ", self._anchor(suspect.span, phrases.place(suspect.span))),
                _tag("small", phrases.strength(suspect)),
            ),
            _tag("p", "in ", _tag("code", suspect.function)) if suspect.function else "",
            _tag("p", _prose(suspect.reason)),
            *folds,
            class_=f"heat{self._heat(suspect)}",
        )

    def _link(self, link: Link, label: _Markup) -> _Markup:
        return _joined([self._anchor(link.span, phrases.place(link.span)), " ", label])

    def _anchor(self, span: Span, text: str) -> _Markup:
        number = self._numbers.get(span.path)
        return _tag("a", text, href="" if number is None else f"#f{number}-{span.line}")

    def _heat(self, suspect: Suspect) -> int:
        if suspect.probability is not None:
            return 1 + bisect_left(_PROBABILITIES, suspect.probability)
        ranked = self._report.suspects or (suspect,)
        highest, lowest = ranked[0].score, min(ranked[-1].score, 0)
        share = (suspect.score - lowest) / (highest - lowest) if highest > lowest else 1
        return 1 + bisect_left(_SHARES, share)

    def sources(self) -> list[_Markup]:
        swatches = [_tag("i", class_=f"heat{heat}") for heat in range(1, len(_SHARES) + 2)]
        legend = _tag("p", "less suspect ", *swatches, " more suspect", class_="legend")
        return [legend, *map(self._source, self._numbers)] if self._listed else []

    def _source(self, path: str) -> _Markup:
        """A whole file, in which the stretches far from anything of interest are folded."""
        texts = self._report.sources[path].rstrip("\n").split("\n")
        heated: dict[int, tuple[Suspect, str]] = {}
        ranked = [(suspect, str(rank)) for rank, suspect in enumerate(self._report.suspects, 1)]
        for suspect, rank in reversed([*ranked, *((suspect, "") for suspect in self._listed)]):
            if (span := suspect.span).path == path:
                heated.update(dict.fromkeys(range(span.line, span.end_line + 1), (suspect, "")))
                heated[span.line] = suspect, rank if suspect in self._listed else ""
        near = {
            line
            for span in self._spans
            if span.path == path
            for line in range(span.line - _CONTEXT, span.end_line + _CONTEXT + 1)
        }
        parts: list[str] = []
        for is_near, lines in groupby(range(1, len(texts) + 1), key=near.__contains__):
            rows = [self._row(path, n, texts[n - 1], *heated.get(n, (None, ""))) for n in lines]
            folded = not is_near and len(rows) > _CONTEXT
            parts += (
                [_tag("details", _tag("summary", f"{len(rows)} lines"), *rows)] if folded else rows
            )
        return _tag("section", _tag("h2", path), _tag("div", *parts, class_="source"))

    def _row(self, path: str, line: int, text: str, suspect: Suspect | None, rank: str) -> _Markup:
        return _tag(
            "div",
            _tag("b", rank),
            _tag("span", str(line)),
            _tag("code", text),
            id=f"f{self._numbers[path]}-{line}",
            class_=f"heat{self._heat(suspect)}" if suspect else "",
            title=f"{phrases.strength(suspect)}: {suspect.reason}" if suspect else "",
        )


def _links(suspect: Suspect) -> list[Link]:
    return [*suspect.chain, *([suspect.divergence] if suspect.divergence else [])]
