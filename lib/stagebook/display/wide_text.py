"""Figures are laid out in a font that has no Chinese, and takes each such character for wider than it will be."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stagebook.display.formulas import WIDE

ONE_EM = "—"


@contextmanager
def measured_as_shown(figure: Any) -> Iterator[None]:
    """Otherwise the lines of a wrapped label would end raggedly, and labels would take room from the plot."""
    draw = figure.draw

    def draw_measured(renderer: Any) -> None:
        measure = renderer.get_text_width_height_descent

        def measured(text: str, prop: Any, ismath: Any) -> tuple[float, ...]:
            width, *heights = measure(text, prop, ismath)
            if not ismath and WIDE.search(text):
                width = measure(WIDE.sub(ONE_EM, text), prop, ismath)[0]
            return width, *heights

        renderer.get_text_width_height_descent = measured
        draw(renderer)

    figure.draw = draw_measured
    try:
        yield
    finally:
        del figure.draw
