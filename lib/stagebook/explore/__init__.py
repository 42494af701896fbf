"""Look at any DataFrame: its columns, how they relate, its gaps, and the faults that spoil a study."""

from stagebook.explore.collinear import check_collinear
from stagebook.explore.copies import check_target_copies
from stagebook.explore.counts import check_classes, check_row_count
from stagebook.explore.gaps import Gaps, find_gaps
from stagebook.explore.leaks import check_leaks
from stagebook.explore.pairs import Pairs, relate_pairs
from stagebook.explore.profiles import Profile, profile
from stagebook.explore.relations import Relations, relate_to_target
from stagebook.explore.shift import RowComparison, compare_rows
from stagebook.explore.target import Target, describe_target

__all__ = [
    "Gaps",
    "Pairs",
    "Profile",
    "Relations",
    "RowComparison",
    "Target",
    "check_classes",
    "check_collinear",
    "check_leaks",
    "check_row_count",
    "check_target_copies",
    "compare_rows",
    "describe_target",
    "find_gaps",
    "profile",
    "relate_pairs",
    "relate_to_target",
]
