"""The `features` section of the parameter file."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from stagebook.display.words import listing
from stagebook.language import tr
from stagebook.params.feature_methods import (
    BINNINGS,
    DATE_PARTS,
    ENCODINGS,
    EXTRACTIONS,
    SCALINGS,
    SELECTIONS,
    TEXT_METHODS,
)
from stagebook.params.section import Choice, Many, Section

if TYPE_CHECKING:
    Scaling = str
    BinMethod = str
    EncodeMethod = str
    DatePart = str
    TextMethod = str
    SelectMethod = str
    ExtractMethod = str
else:
    Scaling = Choice[Literal[tuple(SCALINGS)]]
    BinMethod = Choice[Literal[tuple(BINNINGS)]]
    EncodeMethod = Choice[Literal[tuple(ENCODINGS)]]
    DatePart = Choice[Literal[tuple(DATE_PARTS)]]
    TextMethod = Choice[Literal[tuple(TEXT_METHODS)]]
    SelectMethod = Choice[Literal[tuple(SELECTIONS)]]
    ExtractMethod = Choice[Literal[tuple(EXTRACTIONS)]]

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
THRESHOLD = re.compile(rf"(?P<alone>{_NUMBER})|(?:(?P<factor>{_NUMBER})\s*\*\s*)?(?P<of>mean|median)")
TIMES = re.compile(r"\s*[*×＊]\s*")


def read_threshold(text: str | float) -> tuple[float, str | None]:
    """`0.1*mean` gives (0.1, "mean"), and a number alone (0.1, None)."""
    if not (found := THRESHOLD.fullmatch(str(text).strip().lower())):
        raise ValueError(
            tr('"{text}" is not a threshold. Write a number from 0 up, mean, median, or such as 0.1*mean.', text=text)
        )
    return float(found["alone"] or found["factor"] or 1), found["of"]


class MethodSection(Section):
    """A section that may be written as its method alone."""

    @model_validator(mode="before")
    @classmethod
    def _method_alone(cls, given: Any) -> Any:
        return {"method": given} if isinstance(given, str) else given


class Binning(Section):
    """How numbers are cut into bins. A method or a number of bins alone will do: `bin: 4`."""

    method: BinMethod | None = None
    """equal_frequency (unless set), equal_width, or edges, which giving `edges` implies."""

    bins: Annotated[int, Field(ge=2, le=100)] | None = None
    """How many bins are learned: 5 unless set. Tied values can make them fewer."""

    edges: Many[float] = Field(default=[])
    """Where each bin after the first begins, rising: [18, 65] makes three bins, and 18 falls in the second."""

    labels: Many[str] = Field(default=[])
    """A name for each bin between given edges. With one fewer than edges, the outer edges are only the range's ends."""

    ordered: bool = False
    """Whether the column becomes the bin's number, and not a category."""

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, given: Any) -> Any:
        if isinstance(given, str | int):
            return {"bins" if str(given).isdigit() else "method": given}
        return {"edges": given} if isinstance(given, list) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.edges and (self.labels or self.method == "edges"):
            raise ValueError(tr("edges are needed, such as edges: [18, 65] with labels: [child, adult, senior]."))
        if self.edges and (self.bins or self.method not in (None, "edges")):
            raise ValueError(tr("edges fix the bins, so bins and method have no effect. Remove one or the other."))
        if any(low >= high for low, high in pairwise(self.edges)):
            raise ValueError(tr("edges must rise from each to the next."))
        if self.labels and (abs(len(self.labels) - len(self.edges)) != 1 or len(self.labels) < 2):
            raise ValueError(
                tr("the edges make {bins} bins, so labels needs that many names.", bins=len(self.edges) + 1)
            )
        if len(set(self.labels)) < len(self.labels):
            raise ValueError(tr("labels names two bins alike. Give each its own name."))
        return self


class Encoding(MethodSection):
    """How categories become numbers. A method alone will do: `encode: target`."""

    method: EncodeMethod = "auto"
    """auto, one_hot, dummy, ordinal, target or hashing."""

    min_rows: Annotated[int, Field(ge=1)] = 3
    """For one_hot and dummy: levels with fewer rows are pooled."""

    max_levels: Annotated[int, Field(ge=2, le=5000)] = 50
    """For one_hot and dummy: the most levels that get a feature of their own."""

    smoothing: Annotated[float, Field(gt=0)] = 10
    """For target: each level counts this many further rows at the overall mean."""

    buckets: Annotated[int, Field(ge=2, le=5000)] = 32
    """For hashing: the number of features."""


class TextEncoding(MethodSection):
    """How free text becomes numbers. A method alone will do: `text: hashing`."""

    method: TextMethod = "tfidf"
    """tfidf or hashing."""

    terms: Annotated[int, Field(ge=1, le=5000)] | None = None
    """The most terms or buckets for each column: 400 unless set, and fewer in a very large table."""

    ngrams: Annotated[int, Field(ge=1, le=4)] = 2
    """The longest run of words, or of Chinese characters, that counts as a term."""


class Selecting(MethodSection):
    """Which columns are kept. The features that come from one column stay or go together."""

    method: SelectMethod = "k_best"
    """A filter, a wrapper or an embedded method, from the table below."""

    k: Annotated[int, Field(ge=1)] | None = None
    """How many columns are kept, or at most for forward and hill_climbing. Unless set, the method decides."""

    percentile: Annotated[float, Field(ge=1, le=100)] | None = None
    """In place of `k`, the percentage of the columns that is kept, from 1 to 100. Filters keep 50 unless set."""

    threshold: str | None = None
    """In place of `k`, the score to reach: a number, mean, median, or such as `0.1*mean`. For trees: mean."""

    fits: Annotated[int, Field(ge=10, le=100_000)] | None = None
    """The most fits that a wrapper may spend on one choice: 300 unless set."""

    judge: Choice[Literal["linear", "forest"]] | None = None
    """The model with which a wrapper compares sets of columns: linear (unless set) or forest."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(given := [key for key in ("k", "percentile", "threshold") if getattr(self, key) is not None]) > 1:
            raise ValueError(tr("{keys} each say how many columns stay. Keep one.", keys=listing(given)))
        for key in ("threshold", "fits", "judge"):
            if getattr(self, key) is not None and key not in SELECTIONS[self.method].settings:
                takers = [name for name, method in SELECTIONS.items() if key in method.settings]
                raise ValueError(
                    tr(
                        "{key} has no effect with {method}. It is for {methods}.",
                        key=key,
                        method=self.method,
                        methods=listing(takers, len(takers)),
                    )
                )
        if self.threshold is not None:
            read_threshold(self.threshold)
        return self


class Extracting(MethodSection):
    """How the features are replaced by a few components. A method alone will do: `extract: pca`."""

    method: ExtractMethod = "pca"
    """pca, svd, kernel_pca, lda or ica."""

    components: Annotated[float, Field(gt=0, le=1000)] | None = None
    """How many, or for pca a share of the variance. Unless set: 0.95 for pca, and at most 10 for the others."""

    @model_validator(mode="after")
    def _share_is_for_pca(self) -> Self:
        if self.components and self.components % 1 and (self.components > 1 or self.method != "pca"):
            raise ValueError(
                tr(
                    "components is {components:g}, but must be whole, or for pca a share below 1.",
                    components=self.components,
                )
            )
        return self


class ColumnFeatures(Section):
    """Features from one column, which may be a constructed one. A setting here replaces that for all columns."""

    scale: Scaling | None = None
    """How this number is scaled."""

    binarize: float | None = None
    """This number becomes 1 above the threshold, and 0 otherwise."""

    bin: Binning | None = None
    """How this number is cut into bins."""

    encode: Encoding | None = None
    """How this category, or this number's bins, are encoded."""

    order: Many[str] = Field(default=[])
    """This category's levels from lowest to highest, in any letter case. It implies `encode: ordinal`."""

    dates: Many[DatePart] = Field(default=[])
    """The parts that this date gives."""

    text: TextEncoding | None = None
    """How this text is encoded."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(given := [key for key in ("scale", "binarize", "bin") if getattr(self, key) is not None]) > 1:
            raise ValueError(tr("{keys} cannot both apply to one column. Keep one.", keys=listing(given)))
        if self.scale == "unit_norm":
            raise ValueError(tr("unit_norm scales whole rows. Set it for all columns, as features.scale."))
        if self.order and self.encode and self.encode.method not in ("auto", "ordinal"):
            raise ValueError(
                tr("order has no effect with encode: {method}. Remove one of them.", method=self.encode.method)
            )
        return self


class Features(Section):
    """How columns become the numbers that a model takes. The defaults suit most tables."""

    formulas: dict[str, str] = Field(default={})
    """New columns by name, such as `burden: debt / income`. Later formulas and settings can use them."""

    interactions: Many[str] = Field(default=[])
    """Pairs of numbers or categories whose effects depend on each other, as `age * plan`; or `all` pairs of numbers."""

    scale: Scaling = "standard"
    """How numbers are scaled: one of the methods listed under Scaling numbers."""

    binarize: float | None = None
    """Numbers become 1 above this threshold, and 0 otherwise."""

    bin: Binning | None = None
    """How numbers are cut into bins. Unless set, they are not."""

    encode: Encoding = Encoding()
    """How categories become numbers."""

    dates: Many[DatePart] = Field(default=[])
    """The parts that dates give: time, season, day, weekday, hour. Unless set, all that the dates span enough of."""

    elapsed_time: Choice[Literal["auto", "always"]] = "auto"
    """In a study that is split by time: `auto` uses the features that only tell the time if the recent level has
    foretold the next, and `always` uses them regardless."""

    text: TextEncoding = TextEncoding()
    """How free text becomes numbers."""

    columns: dict[str, ColumnFeatures] = Field(default={})
    """Settings for single columns, by name in any letter case."""

    select: Selecting | None = None
    """Which columns are kept. Unless set, all are."""

    extract: Extracting | None = None
    """Components that replace the features, after any selection. Unless set, there are none."""

    @field_validator("columns", mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        """A name with nothing under it sets nothing."""
        return {name: own or {} for name, own in given.items()} if isinstance(given, dict) else given

    @field_validator("interactions")
    @classmethod
    def _pairs(cls, given: list[str]) -> list[str]:
        for text in given:
            if text.strip().lower() != "all" and (len(pair := TIMES.split(text.strip())) != 2 or not all(pair)):
                raise ValueError(
                    tr('"{text}" is not a pair of columns. Write two names with * between them, or all.', text=text)
                )
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.bin and self.binarize is not None:
            raise ValueError(tr("bin and binarize cannot both apply to all columns. Move one under columns."))
        return self
