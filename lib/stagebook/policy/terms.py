"""The situation as plain terms, on which balance and the strength of measured causes are judged."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from stagebook.display.words import FEWEST_NAMED
from stagebook.trees.conditions import level_name, question_titles
from stagebook.trees.questions import Questions

MOST_LEVELS = 12
"""Of one column, the commonest. A budget of time and of the reader's attention."""


@dataclass(frozen=True, eq=False)
class Terms:
    """A column of `values` for each number, and a 0/1 one for each level. Words of free text have none."""

    values: np.ndarray
    columns: list[str]
    """The column that each term comes from."""
    titles: list[str]

    @classmethod
    def of(cls, cleaned: pd.DataFrame) -> Self:
        questions = Questions().fit(cleaned)
        titled = question_titles(questions)
        values, columns, titles = [np.empty((len(cleaned), 0), np.float32)], [], []
        for at, (name, answers) in enumerate(zip(questions.names_, questions.transform(cleaned).T, strict=True)):
            if at in questions.levels_:
                rows, levels = questions.level_rows_[at], questions.levels_[at]
                common = [one for one in np.argsort(-rows, kind="stable")[:MOST_LEVELS] if rows[one] >= FEWEST_NAMED]
                common = common[:1] if len(levels) == 2 else common
                values.append(answers[:, None] == np.array(common))
                columns += [name] * len(common)
                titles += [f"{titled[at]} = {level_name(questions, at, one)}" for one in common]
            elif at not in questions.words_at_ and answers.std() > 0:
                values.append(((answers - answers.mean()) / answers.std())[:, None])
                columns.append(name)
                titles.append(titled[at])
        return cls(np.hstack(values, dtype=np.float32), columns, titles)
