"""Markdown as HTML, with nbconvert's parser."""

from mistune import HTMLRenderer
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath


class Renderer(IPythonRenderer):
    def image(self, text: str, url: str, title: str | None = None) -> str:
        """Pictures are embedded later, together with those that are written as HTML."""
        return HTMLRenderer.image(self, text, url, title)


def render_markdown(source: str) -> str:
    return MarkdownWithMath(renderer=Renderer(escape=False, exclude_anchor_links=True)).render(source)
