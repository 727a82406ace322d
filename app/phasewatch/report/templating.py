"""Renders the files of templates/, with the filters that keep foreign text harmless."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from phasewatch.core.verdicts import relative_change
from phasewatch.report.document import Code, Line, Link, Name, Place, Prose, Span
from phasewatch.report.labels import amount, metric_label, percent, series_label
from phasewatch.report.terminal import plain_line
from phasewatch.report.text_safety import (
    code_block,
    code_span,
    markdown_name,
    markdown_prose,
    printable,
)
from phasewatch.resources import TEMPLATES

_PLACE_LENGTH = 70
_BETWEEN_FIGURES = re.compile(r"(?<=[,;→]) | (?=\()")
# Under templates/static, in the order in which they load.
FLAME_SCRIPTS = ("d3/d3.min.js", "d3-flame-graph/d3-flamegraph.umd.min.js", "flame.js")
CHART_SCRIPTS = ("uplot/uPlot.iife.min.js", "chart.js")


def render(template_name: str, **values: object) -> str:
    return _environment().get_template(template_name).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=lambda name: ".html" in (name or ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "markdown": lambda line: "".join(map(_markdown, line)),
        "plain": plain_line,
        "html": lambda line: Markup().join(map(_html, line)),
        "html_figures": _html_figures,
    }
    plain = amount, percent, code_block, code_span, markdown_name, markdown_prose, printable
    environment.filters |= {"series_label": series_label, "metric_label": metric_label}
    # Shifts keep counts as floats.
    environment.filters["whole"] = lambda value, unit: round(value) if unit == "count" else value
    environment.filters["change_to"] = relative_change
    environment.filters["prose"] = lambda text: _html(Prose(text))
    environment.filters |= {function.__name__: function for function in plain}
    environment.filters |= {"static_script": _static_script, "script_hash": _script_hash}
    environment.globals |= {"flame_scripts": FLAME_SCRIPTS, "scripts_of_chart": CHART_SCRIPTS}
    environment.policies["json.dumps_kwargs"] = {"sort_keys": True, "separators": (",", ":")}
    return environment


def _static_script(name: str) -> Markup:
    return Markup((TEMPLATES / "static" / name).read_text(encoding="utf-8"))


def _script_hash(text: str) -> str:
    """By which a page's content security policy allows this script, and no other."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _place_text(place: Place) -> str:
    """A long path loses its start, since its end tells more."""
    text = f"{place.file}:{place.line}" if place.line else place.file
    return text if len(text) <= _PLACE_LENGTH else f"…{text[1 - _PLACE_LENGTH :]}"


def _markdown(span: Span) -> str:
    match span:
        case str():
            return span
        case Name(text):
            return markdown_name(text)
        case Code(text):
            return code_span(text)
        case Prose(text):
            return markdown_prose(text)
        case Link(text, url):
            return f"[{text}](<{url}>)"
        case Place(url=url):
            code = code_span(_place_text(span))
            return f"[{code}](<{url}>)" if url else code


def _html(span: Span) -> Markup:
    match span:
        case str():
            return escape(span)
        case Name(text):
            return escape(printable(text))
        case Code(text):
            return Markup("<code>{}</code>").format(printable(text))
        case Prose(text):
            pieces = enumerate(text.split("`"))
            return Markup().join(_html(Code(each) if n % 2 else Name(each)) for n, each in pieces)
        case Link(text, url):
            return Markup('<a href="{}">{}</a>').format(url, text)
        case Place(url=url):
            code = _html(Code(_place_text(span)))
            return Markup('<a href="{}">{}</a>').format(url, code) if url else code


def _html_figures(cell: Line) -> Markup:
    """A narrow page may break the cell between its figures, but not inside one."""
    if not all(isinstance(span, str) for span in cell):
        return Markup().join(map(_html, cell))
    figures = _BETWEEN_FIGURES.split(plain_line(cell))
    if len(figures) == 1:
        return escape(figures[0])
    return Markup(" ").join(Markup("<span>{}</span>").format(each) for each in figures)
