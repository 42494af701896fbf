"""Markdown as HTML, with nbconvert's parser. Formulas become MathML, which browsers draw with no script."""

import re

from latex2mathml.converter import convert
from mistune import HTMLRenderer, InlineParser, InlineState
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from stagebook.language import UNSPACED

BOLD = r"\*\*(?P<bold_text>[^\s*](?:[^*\n]*[^\s*])?)\*\*(?!\*)"
"""CommonMark wants a space after `**注意：**`, where Chinese has none."""


class Renderer(IPythonRenderer):
    def image(self, text: str, url: str, title: str | None = None) -> str:
        """Pictures are embedded later, together with those that are written as HTML."""
        return HTMLRenderer.image(self, text, url, title)

    def inline_math(self, body: str) -> str:
        """Between two prices, as in "$5 to $10", stands no formula."""
        is_prose = re.fullmatch(r"\d[^\\^_]*[\s/–-]", body)
        return (not is_prose and _mathml(body, "inline")) or super().inline_math(body)

    def block_math(self, body: str) -> str:
        return _mathml(body, "block") or super().block_math(body)

    def latex_environment(self, name: str, body: str) -> str:
        return _mathml(rf"\begin{{{name}}}{body}\end{{{name}}}", "block") or super().latex_environment(name, body)


def _mathml(formula: str, display: str) -> str | None:
    """None for a faulty formula, which then stays as it was typed."""
    try:
        return convert(formula, display=display)
    except Exception:  # its errors share no other base
        return None


def _bold(inline: InlineParser, found: re.Match[str], state: InlineState) -> int:
    inner = state.copy()
    inner.src = found["bold_text"]
    state.append_token({"type": "strong", "children": inline.render(inner)})
    return found.end()


def render_markdown(source: str) -> str:
    markdown = MarkdownWithMath(renderer=Renderer(escape=False, exclude_anchor_links=True))
    if UNSPACED.search(source):
        markdown.inline.register("bold", BOLD, _bold, before="emphasis")
    return markdown.render(source)
