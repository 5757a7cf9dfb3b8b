"""Web pages without scripts. Every string is escaped unless it is an `Html`, so users' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib import resources


class Html(str):
    """Text that is already markup."""


def join(parts: Iterable[str]) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part) for part in parts))


def tag(name: str, *children: str, **attributes: str | float) -> Html:
    """An attribute's underscores become hyphens, and a last one is dropped: `class_`, `text_anchor`."""
    pairs = ""
    for key, value in attributes.items():
        text = escape(value) if isinstance(value, str) else f"{value:.5g}"
        pairs += f' {key.rstrip("_").replace("_", "-")}="{text}"'
    return Html(f"<{name}{pairs}>{join(children)}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kinds: str) -> Html:
    """`kinds` has a letter for each column: t for text, n for a number, and w for one that takes the spare width."""

    def row(cell_tag: str, cells: Sequence[str]) -> Html:
        return tag("tr", *(tag(cell_tag, cell, class_=kind) for cell, kind in zip(cells, kinds, strict=True)))

    head = tag("thead", row("th", header)) if header else ""
    return tag("table", head, tag("tbody", *(row("td", cells) for cells in rows)))


def bar(*pieces: tuple[float, str]) -> Html:
    """Each piece is a fraction of the width and a colour."""
    spans = (
        tag("i", style=f"width:{min(fraction, 1):.1%};background:{colour}")
        for fraction, colour in pieces
        if fraction >= 0.001
    )
    return tag("span", *spans, class_="bar")


def panel(title: str, *content: str, wide: bool = False) -> Html:
    return tag("div", tag("h3", title), *content, class_="panel wide" if wide else "panel")


def note(text: str) -> Html:
    return tag("p", text, class_="note")


def page(title: str, *body: str) -> str:
    style = resources.files("warpglass").joinpath("page.css").read_text(encoding="utf-8")
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{tag('title', title)}\n<style>{style}</style></head>\n{tag('body', tag('h1', title), *body)}</html>\n"
    )
