"""Find a duration beside an event flag: where the event has not happened yet, the duration is cut short.

Values alone cannot show that. So both names must, or else the target is named like a duration and its values end as
those do whose observation was stopped.
"""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import stats

from stagebook.display.words import FIRST_YEAR, quoted
from stagebook.explore.columns import Column, Kinds, complete_kinds, named, read_column, read_target
from stagebook.findings import Check, Finding
from stagebook.language import N_, tr
from stagebook.table.kinds import name_words

_UNITS = r"(time|duration|days?|weeks?|months?|years?|yrs|hours)"
_ENDPOINTS = r"(os|pfs|dfs|rfs|efs|dss)"
FOLLOW_UP = re.compile(
    rf"\b(surv(ival)?|follow ?up|fu|obs(erved|ervation)?|event|fail(ure)?|death|{_ENDPOINTS}) ?{_UNITS}\b"
    rf"|\b{_UNITS} (followed|observed|survived|of follow ?up)\b|^(survival|follow ?up|lenfol|{_ENDPOINTS})$"
    rf"|\b{_UNITS} ?(to|until|2) ?(event|death|fail|relapse|recur|progress|churn|default|cancel|exit)"
    r"|(生存|存活|随访|观察)(时间|时长|期|天数|月数|年数)"
)
"""Says by itself that it ends with the event or with the study."""
BARE_DURATION = re.compile(
    r"^([a-z] ?)?time( ?\d)?$|^((time|duration|spell)( in)? )?(days|weeks|months|years)$|^(duration|durat|spell)$"
    r"|^(时间|时长|持续时间|天数|月数)$"
)
AGE = re.compile(
    rf"\b(tenure|life ?time|lifespan)( {_UNITS})?$|\b{_UNITS} (at company|as customer|employed|subscribed|of service)"
    r"|在[网职岗保册](时长|时间|天数|月数|年数|年限)|司龄|工龄|寿命"
)
"""Unfinished as a target, but a fair feature: a customer's tenure is known on the day of the prediction."""
ANY_DURATION = re.compile(rf"{_UNITS}\b|tenure|时间|时长|[天日周月年]数|年限|期限")
NO_DURATION = re.compile(r"\b(age|per|old)\b|年龄|每")

CENSORING = re.compile(r"\b(un|r)?cens(or(ed|ing)?)?\b|\bcnsr\b|删失|截尾")
EVENT = re.compile(
    r"^((is|has) )?(event|death|dead|died|deceased|alive|fail(ed|ure)?|relapsed?|recur(red|rence)?|fustat|delta|d"
    rf"|(death|vital|survival|event|{_ENDPOINTS}) (event|status)|event (observed|occurred))( ?(\d|flag))?$"
    r"|死亡|复发|结局|(生存|存活)(状态|情况)|^(是否|终点)?(发生)?事件"
)
LEAVING = re.compile(
    r"^((is|has) )?(churn(ed)?|attrition|left|exited|cancell?ed|default(ed)?)( flag)?$"
    r"|流失|离[职网]|退[订网保]|销户"
)
STATUS = re.compile(r"^(status|stat|outcome|状态)( ?\d)?$")
STATES = re.compile(
    r"\d(\.0)?|true|false|.*(dead|death|died|alive|cens|event|fail|relapse|churn|死亡|存活|删失|流失).*"
)
"""A flag that is only called a status must have such a label: a loan's good or bad is no event in time."""
YES_OR_NO = re.compile(r"[01](\.0)?|true|false|y(es)?|no?|[是否有无]|[已未].+")

# Judgements.
MOST_STATES = 3
"""No event, the event, and one that competes with it."""
FEWEST_DURATIONS = 15
"""With fewer different values, a duration is a term that was agreed, or the wave of a survey."""
LONGEST = 1e6
"""Larger numbers are timestamps."""
LONGEST_SHARE = 0.05
"""The share of the rows that count as the longest."""
ABRUPT = 0.5
"""The longest rows span at most this much of the way from the median up to them. An open tail spans 1 or more."""
FADED = 0.35
"""Among the longest rows, an event is at most this much as common as in the shorter half."""
REACH = 0.7
"""Events still happen this far along the durations. A flag that merely marks short ones stops sooner."""
NEAR_ZERO = 0.1
"""Some rows end within this share of the longest duration."""
CHANCE = 1e-4
"""Fisher's exact test must give less than this for the fading."""

AS_TARGET = N_(
    "{duration} is probably censored: {flag} seems to mark the rows whose event has not happened yet. "
    "Their true {duration} is longer than recorded, so a model would learn durations that are too short."
)
AS_FEATURE = N_(
    "{duration} is probably censored: it is named like a time under observation, and {flag} like an event. "
    "Such a time is known only afterwards, and rows that were followed briefly may yet have the event."
)
BY_VALUES = N_(
    "{duration} may be censored: its values stop abruptly, and its longest rows mostly share one value of {flag}, "
    "as when observation ends before an event. If so, a model would learn durations that are too short."
)


def check_censoring(frame: pd.DataFrame, target: str, kinds: Kinds = None, *, trust: Collection[str] = ()) -> Check:
    """Look for a duration and an event flag, of which one is the target. Trusting either column clears the pair."""
    outcome, frame = read_target(frame, target, kinds), named(frame)
    kinds = complete_kinds(frame, kinds)
    for name in sorted(kinds, key=lambda name: name[:1] != outcome.name[:1]):  # dtime goes with death, not with recur
        if name == outcome.name or name in trust or outcome.name in trust:
            continue
        for duration, flag, template in ((outcome.name, name, AS_TARGET), (name, outcome.name, AS_FEATURE)):
            if not _named_alike(duration, flag, frame[flag], is_target=duration == outcome.name):
                continue
            lengths = outcome if duration == outcome.name else read_column(frame[name], kinds[name])
            if _is_duration(lengths) and 2 <= frame[flag].nunique() <= MOST_STATES:
                said = tr(template, duration=quoted(duration), flag=quoted(flag))
                return Check("censored", (Finding("censored", (duration, flag), said),))
    fading = _fading_flag(outcome, frame) if outcome.name not in trust else None
    if fading is None or fading in trust:
        return Check("censored")
    said = tr(BY_VALUES, duration=quoted(outcome.name), flag=quoted(fading))
    return Check("censored", (Finding("censored", (outcome.name, fading), said),))


def _fading_flag(duration: Column, frame: pd.DataFrame) -> str | None:
    """Of a duration that runs from about zero up to a ceiling, the yes/no column that fades most toward the ceiling."""
    words = name_words(duration.name)
    if not ANY_DURATION.search(words) or NO_DURATION.search(words) or not _is_duration(duration):
        return None
    least, median, long, most = np.quantile(duration.present, [0, 0.5, 1 - LONGEST_SHARE, 1])
    if least > NEAR_ZERO * most or most - long > ABRUPT * (long - median):
        return None
    longest = duration.values >= long
    shorter = (duration.values <= median) & ~longest
    fading = {}
    for name, values in frame.items():
        codes, labels = pd.factorize(values)
        if len(labels) != 2 or not all(YES_OR_NO.fullmatch(str(label).casefold()) for label in labels):
            continue
        counts = np.array([np.bincount(codes[rows & (codes >= 0)], minlength=2) for rows in (longest, shorter)])
        if not counts.sum(1).all() or not counts.sum(0).all():
            continue
        late, early = counts / counts.sum(1, keepdims=True)
        event = int(np.argmin(late - early))
        reaches = (duration.values[codes == event] >= REACH * most).any()
        if reaches and late[event] <= FADED * early[event] and stats.fisher_exact(counts).pvalue < CHANCE:
            fading[str(name)] = late[event] / early[event]
    return min(fading, key=fading.__getitem__, default=None)


def _named_alike(duration: str, flag: str, states: pd.Series, *, is_target: bool) -> bool:
    """The vaguer one name is, the plainer the other must be."""
    duration, flag = name_words(duration), name_words(flag)
    if CENSORING.search(flag):
        return any(pattern.search(duration) for pattern in (FOLLOW_UP, BARE_DURATION, AGE, ANY_DURATION))
    if FOLLOW_UP.search(duration) or (is_target and AGE.search(duration)):
        ends = EVENT.search(flag) or LEAVING.search(flag)
        return bool(ends or (STATUS.search(flag) and (FOLLOW_UP.search(duration) or _are_states(states))))
    if BARE_DURATION.search(duration):
        return bool(EVENT.search(flag) or (STATUS.search(flag) and _are_states(states)))
    return False


def _are_states(flags: pd.Series) -> bool:
    return any(STATES.fullmatch(str(label).casefold()) for label in flags.dropna().unique()[:MOST_STATES])


def _is_duration(column: Column) -> bool:
    """Not a clock: neither calendar years, timestamps, nor even ticks that each have about as many rows."""
    values, counts = np.unique(column.present, return_counts=True)
    if column.kind != "number" or len(values) < FEWEST_DURATIONS or values[0] < 0 or values[-1] > LONGEST:
        return False
    steps = np.diff(values)
    ticks = np.isclose(steps, steps.min()).mean() > 0.7 and counts.max() <= 1.5 * np.median(counts)
    return not (ticks or (column.like_years and column.present.min() >= FIRST_YEAR))
