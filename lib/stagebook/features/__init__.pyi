from .categories import HashingEncoder as HashingEncoder, OneHot as OneHot, Ordinal as Ordinal
from .construct import Bins as Bins, Formulas as Formulas, Interactions as Interactions
from .dates import CalendarParts as CalendarParts
from .elapsed import ElapsedTime as ElapsedTime
from .extract import Extractor as Extractor
from .lineage import origins as origins
from .numbers import Logarithm as Logarithm, Scaled as Scaled
from .select import Selector as Selector
from .target_encoding import GroupedTargetEncoder as GroupedTargetEncoder
from .text import HashingTextEncoder as HashingTextEncoder, TfidfEncoder as TfidfEncoder
