"""Whether a higher or a lower target is better, where its name or its classes plainly say."""

import re
from collections.abc import Collection

from stagebook.table.expressions import label_key
from stagebook.table.kinds import name_words
from stagebook.table.truths import SIDES

HARM = re.compile(
    r"\b(churn\w*|attrition|default(s|ed)?|delinquen\w+|arrears|overdue|charged? ?offs?|deaths?|died|dead|deceased|"
    r"mortality|fatal\w*|delay(s|ed)?|late(ness)?|latency|wait(ing)?|downtime|costs?|expenses?|loss(es)?|lost|waste|"
    r"scrap|fraud\w*|complain\w+|cancel\w*|unsubscrib\w+|refund\w*|drop(ped)? ?outs?|no ?shows?|absen(t|ces?|teeism)|"
    r"re ?admi\w+|relapse[ds]?|recurrence|recidivism|(re)?arrest\w*|infect\w+|complications?|adverse|pain|injur\w+|"
    r"accidents?|crash(es)?|defect\w*|errors?|fail(s|ed|ures?)?|bad|unemploy\w+)\b"
    r"|流失|违约|逾期|坏账|死亡|延[误迟期]|迟到|等待|停机|成本|费用|损[失耗]|亏损|欺诈|投诉|取消|退[订款货学]|离职|辍学|缺[勤席]|"
    r"爽约|再入院|复发|感染|并发症|不良|疼痛|事故|故障|缺陷|错误|失败|失业"
)
TURNED = re.compile(
    r"\b(no(?! ?show)|not|non|without|never|free|sav(ed|ings?)|reduc\w+|avoid\w+|prevent\w+|relief|recover\w+|"
    r"(days?|weeks?|months?|years?|hours?|time) (to|until|before|between)|weight|fat|profit|revenue|margin|income|"
    r"(net of|after|less|minus|per) costs?)\b"
    r"|^[未无不没非](?!良)|是否[未无不没]|节[省约]|减少|降低|避免|挽回|缓解|利润|收[入益]|扣除|间隔"
)
"""Words beside which a harm names something good, as in "cost saved"."""
TURNED_BY_SIGN = re.compile(r"[<≤≠!/÷-]|=\s*\W?(0|n|no|false|否)\W?\s*$", re.IGNORECASE)
"""The same in `target_from`, as in "delay < 15" or "sales - cost"."""


def _is_harm(text: str) -> bool:
    words = name_words(text)
    return bool(HARM.search(words)) and not TURNED.search(words)


def lower_is_better(target: str, classes: Collection[str], positive: str | None, *, is_expression: bool) -> bool:
    """`positive` is the one of two `classes` whose rate is the reward."""
    is_harm = _is_harm(target) and not (is_expression and TURNED_BY_SIGN.search(target))
    if positive is None:
        return is_harm
    if (side := SIDES.get(label_key(positive))) is not None and all(label_key(one) in SIDES for one in classes):
        return is_harm == (side == 0)
    if any(map(_is_harm, classes)):
        return _is_harm(positive)
    return is_harm and label_key(positive) in ("left", "leave", "high", "有", "高")
