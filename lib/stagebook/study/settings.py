"""A view of the parameters that notes which keys are read."""

from typing import Any

from pydantic import BaseModel

from stagebook.params.source import Source


class TrackedSection:
    """Stands in for a section. Reading a field notes its dotted key; any other use notes the whole section."""

    def __init__(self, section: BaseModel, keys: list[str], prefix: str = "") -> None:
        self._section, self._keys, self._prefix = section, keys, prefix

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in type(self._section).model_fields:
            return getattr(self._whole(), name)
        value = getattr(self._section, name)
        key = f"{self._prefix}.{name}".lstrip(".")
        if isinstance(value, BaseModel) and not isinstance(value, Source):
            return TrackedSection(value, self._keys, key)
        self._note(key)
        return value

    def __iter__(self) -> Any:
        return iter(self._whole())

    def __dir__(self) -> list[str]:
        return list(type(self._section).model_fields)

    def __repr__(self) -> str:
        return repr(self._whole())

    def _whole(self) -> BaseModel:
        self._note(self._prefix)
        return self._section

    def _note(self, key: str) -> None:
        if key not in self._keys:
            self._keys.append(key)
