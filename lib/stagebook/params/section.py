"""What every section of the parameter file has in common."""

from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from stagebook.errors import suggest
from stagebook.language import tr

T = TypeVar("T")


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_word(value: Any) -> Any:
    return value.strip().lower().replace("-", "_").replace(" ", "_") if isinstance(value, str) else value


Many = Annotated[list[T], BeforeValidator(as_list)]
"""A list, which may be written as its only item."""

Choice = Annotated[T, BeforeValidator(_as_word)]
"""One of some fixed words, in any letter case."""

Kind = Literal["number", "category", "date", "text", "id"]


class Section(BaseModel):
    """A group of settings. Values arrive as the text that was typed, and each field's type decides their meaning.

    The docstring under a field is its entry in the parameter reference and in the JSON Schema.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        """Refuse unknown keys with the nearest match. A key with no value keeps its default."""
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                sections = ((name, section_in(field.annotation)) for name, field in cls.model_fields.items())
                homes = [name for name, section in sections if section and key in section.model_fields]
                advice = (
                    " " + tr("It belongs under {sections}.", sections=tr(" or ").join(homes))
                    if homes
                    else suggest(str(key), cls.model_fields)
                )
                raise ValueError(tr('"{key}" is not a setting.{advice}', key=key, advice=advice))
        return {key: value for key, value in given.items() if value is not None}


def section_in(annotation: Any) -> type[BaseModel] | None:
    """The section that a setting's type is, or that its list or mapping holds."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)
