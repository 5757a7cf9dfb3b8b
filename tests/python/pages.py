"""Reads tables back from pages."""

import re


def tables_of(page, title):
    panel = page.split(f"<h3>{title}</h3>")[1].split("<h3>")[0]
    return [
        [[re.sub("<[^>]*>", "", cell) for cell in re.findall("<td.*?</td>", row)] for row in body.split("</tr>")[:-1]]
        for body in re.findall("<tbody>(.*?)</tbody>", panel, re.DOTALL)
    ]


def rows_of(page, title):
    return tables_of(page, title)[0]


def microseconds(nanoseconds):
    return f"{nanoseconds / 1000:.2f} µs"
