"""Fills the page templates. Every value is escaped unless a template marks it safe."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from stagebook.display import theme
from stagebook.display.terms import task_word
from stagebook.display.words import count
from stagebook.language import sentences, tr, trc, trn

TEMPLATES = Path(__file__).parent / "templates"
THEME = {
    name: getattr(theme, name.upper())
    for name in ("ink", "muted", "rule", "accent", "contrast", "baseline", "fonts", "chinese_fonts")
}


def language_tag() -> str:
    return trc("the language's tag in HTML", "en")


@cache
def _environment() -> Environment:
    made = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    made.globals |= {one.__name__: one for one in (tr, trc, trn, count, sentences, language_tag, task_word)}
    return made


def compile_templates(*templates: str) -> None:
    for template in templates:
        _environment().get_template(f"{template}.html.j2")


def render(template: str, **values: Any) -> str:
    return (
        _environment()
        .get_template(f"{template}.html.j2")
        .render(theme=THEME, result_styles=theme.result_styles(), **values)
    )
