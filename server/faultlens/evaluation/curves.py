"""The papers' curves, as SVG: the Bernoulli paper's Figure 2, and Yu et al.'s Figure 6."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from statistics import fmean
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from faultlens.evaluation.comparison import Outcomes
from faultlens.evaluation.measures import Outcome

# Okabe and Ito's colours, which stay apart for colour-blind readers. Dashes tell the rest apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 40, 420, 280


def draw_curves(outcomes: Outcomes, rank: int = 5, distance: int = 10) -> dict[str, str]:
    """Each chart, by its file's name."""

    def chart(title: str, axis: str, xs: range, share: Callable[[Outcome, int], float]) -> str:
        series = {
            name: [fmean(share(outcome, x) for outcome in each) for x in xs]
            for name, each in outcomes.items()
        }
        return _chart(title, axis, xs, series)

    ranks = range(51)
    return {
        "rank.svg": chart("A fault is in the top k", "Rank k", ranks, Outcome.success),
        "rank-nearby.svg": chart(
            f"A statement in the top k is within {distance} lines of a fault",
            "Rank k",
            ranks,
            lambda outcome, k: outcome.success(k, distance),
        ),
        "distance.svg": chart(
            f"A statement in the top {rank} is within k′ lines of a fault",
            "Distance k′",
            range(51),
            lambda outcome, lines: outcome.success(rank, lines),
        ),
        "exam.svg": chart(
            "A fault is found after examining part of the program",
            "Statements examined (%)",
            range(51),
            Outcome.found_within,
        ),
    }


def _chart(title: str, axis: str, xs: range, series: Mapping[str, Sequence[float]]) -> str:
    right, bottom = _LEFT + _WIDTH, _TOP + _HEIGHT
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox="0 0 700 370", role="img")
    svg.set("style", "font: 13px sans-serif")

    def add(tag: str, text: str | None = None, **attributes: object) -> None:
        named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        SubElement(svg, tag, named).text = text

    def across(x: float) -> float:
        return round(_LEFT + _WIDTH * x / xs[-1], 1)

    def up(share: float) -> float:
        return round(bottom - _HEIGHT * share, 1)

    add("title", title)
    add("rect", width=700, height=370, fill="white")
    add("text", title, x=_LEFT, y=24, font_weight="bold")
    add("text", axis, x=_LEFT + _WIDTH / 2, y=bottom + 38, text_anchor="middle")
    add(
        "text", "Faults (%)", transform=f"translate(18 {up(0.5)}) rotate(-90)", text_anchor="middle"
    )
    for percent in range(0, 101, 20):
        add("path", d=f"M{_LEFT} {up(percent / 100)}H{right}", stroke="#ddd")
        add("text", str(percent), x=_LEFT - 8, y=up(percent / 100) + 4, text_anchor="end")
    for x in xs[::10]:
        add("text", str(x), x=across(x), y=bottom + 18, text_anchor="middle")
    for row, (name, colour) in enumerate(zip(series, cycle(_COLOURS))):
        dashes = "none" if row < len(_COLOURS) else "5 3"
        pen = {"fill": "none", "stroke": colour, "stroke_width": "2", "stroke_dasharray": dashes}
        points = (f"{across(x)},{up(y)}" for x, y in zip(xs, series[name], strict=True))
        add("polyline", points=" ".join(points), **pen)
        add("path", d=f"M{right + 16} {_TOP + 8 + 20 * row}h26", **pen)
        add("text", name, x=right + 48, y=_TOP + 12 + 20 * row)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"
