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
    for attribute, value in attributes.items():
        text = escape(value) if isinstance(value, str) else f"{value:.5g}"
        pairs += f' {attribute.rstrip("_").replace("_", "-")}="{text}"'
    return Html(f"<{name}{pairs}>{join(children)}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kinds: str) -> Html:
    """`kinds` has a letter for each column: t for text, n for a number, w for one that takes the spare width, and e
    for text that takes the spare width and is cut short at its end.
    """

    def cell(name: str, content: str, kind: str) -> Html:
        return tag(name, content) if kind == "t" or (not content and kind == "n") else tag(name, content, class_=kind)

    def row(name: str, cells: Sequence[str]) -> Html:
        return tag("tr", *(cell(name, content, kind) for content, kind in zip(cells, kinds, strict=True)))

    head = tag("thead", row("th", header)) if header else ""
    return tag("table", head, tag("tbody", *(row("td", cells) for cells in rows)))


def table_of_used_columns(header: Sequence[str], rows: Sequence[Sequence[str]], kinds: str) -> Html:
    used = [at for at in range(len(kinds)) if any(row[at] for row in rows)]
    kept_rows = ([row[at] for at in used] for row in rows)
    return table([header[at] for at in used], kept_rows, "".join(kinds[at] for at in used))


def bar(*pieces: tuple[float, str]) -> Html:
    """Each piece is a fraction of the width and a colour."""
    spans = (
        tag("i", style=f"width:{min(fraction, 1):.1%};background:{colour}")
        for fraction, colour in pieces
        if fraction >= 0.001
    )
    return tag("span", *spans, class_="bar")


def key(colour: str, label: str) -> Html:
    """One entry of a legend."""
    return tag("span", tag("i", style=f"background:{colour}"), label, class_="key")


def scrolling(content: str) -> Html:
    return tag("div", content, class_="scroll")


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
