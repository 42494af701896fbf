"""Where the cells and variables of the release that stamped nothing have gone."""


def _read(*names: str) -> dict[str, str]:
    return {name: f'{name} = study.read("{name}")' for name in names}


PLACES = {
    "01_eda.ipynb": """title parameters open read-text read question-text question split-text split split+train
        train-text rows-text rows target-text target+target-plot relations-text relations profile-text profile gaps-text
        gaps pairs-text pairs pairs-plot save-text save""",
    "02_cleaning.ipynb": """title parameters open rows-text rows columns-text columns checks-text checks mending-text
        mending save-text save""",
    "03_features.ipynb": """title parameters open columns-text columns encode-text encode+preparation preparation
        preparation preparation preparation preparation preparation preparation preparation save-text save""",
    "04_modeling.ipynb": """title parameters open cv-text cv cv cv candidates-text candidates-text candidates-text
        candidates candidates candidates compare-text compare compare-plot compare-plot compare-plot compare-plot
        compare-plot compare-plot compare-plot curves-text curves checks-text checks save-text save""",
    "05_evaluation.ipynb": """title parameters open threshold-text threshold test-text test scores-text scores scores
        scores scores scores scores errors-text errors calibration-text calibration segments-text segments segments
        importance-text importance importance-plot dependence-text dependence regression-text regression deliver-text
        deliver speed cases-text cases""",
    "anomaly/04_modeling.ipynb": """title parameters open candidates-text candidates combine-text combine+budget
        compare-text compare save-text save""",
    "anomaly/05_evaluation.ipynb": """title parameters open scores-text scores+checks flags-text flags columns-text
        columns-plot columns-plot columns-plot deliver-text deliver cases-text cases""",
    "clustering/04_modeling.ipynb": """title parameters open space-text space candidates-text candidates compare-text
        compare checks save-text save""",
    "clustering/05_evaluation.ipynb": """title parameters open scores-text scores profiles-text profiles checks map-text
        map map-plot labels-text labels labels labels deliver-text deliver cases-text cases""",
    "forecasting/01_eda.ipynb": """title parameters open read-text read periods-text periods split-text split train-text
        train+history+series seasons-text seasons rolling-text rolling+rolling-plot classical-text classical stl-text
        stl stationarity-text stationarity save-text save""",
    "forecasting/02_cleaning.ipynb": """title parameters open missing-text missing checks-text checks signs-text signs
        save-text save""",
    "forecasting/03_features.ipynb": """title parameters open remedies-text remedies correlogram-text
        correlogram+suggestion orders-text orders+arima regressors-text regressors save-text save""",
    "forecasting/04_modeling.ipynb": """title parameters open origins-text origins candidates-text candidates
        compare-text compare compare-plot checks-text checks checks save-text save""",
    "forecasting/05_evaluation.ipynb": """title parameters open scores-text scores errors-text errors checks steps-text
        steps residuals-text residuals forecast-text forecast deliver-text deliver""",
    "monitor/90_monitor.ipynb": """title parameters open drift-text drift novelties-text novelties predictions-text
        predictions actuals-text actuals scores-text scores verdict-text verdict""",
}
"""For each released cell in order, the id of the cell that does its work now or that it would follow. + joins two."""

CANDIDATES_SETUP = {"04_modeling.ipynb": "cell-09"}
"""The released cell that made the parts of the candidates. It stays where the user's code depends on it."""

EQUIVALENTS = {
    "01_eda.ipynb": {
        "goal.target": "question.target",
        "goal.task": "question.task",
        "roles.target": "question.target",
        "roles.kinds": "split.kinds",
    },
    "04_modeling.ipynb": {
        "board.chosen": "leaderboard.chosen",
        "board.plot": "leaderboard.plot",
        "board.to_frame": "leaderboard.to_frame",
    },
    "05_evaluation.ipynb": {"decision.positive": "rule.positive", "decision.threshold": "rule.threshold"},
    "forecasting/01_eda.ipynb": {"sealed.train": "split.train"},
    "forecasting/04_modeling.ipynb": {"board.chosen": "leaderboard.chosen", "board.plot": "leaderboard.plot"},
}

SUPPLIES = {
    "02_cleaning.ipynb": {"rows": "rows = kept.rows", "features": "features = columns.X"},
    "04_modeling.ipynb": {"recipe": "recipe = leaderboard.recipe"},
    "05_evaluation.ipynb": {
        **_read("roles", "places", "metric"),
        "test": "test = study.test_rows().rows",
        "fitted": "fitted = evaluation.model",
    },
    "anomaly/04_modeling.ipynb": {"y": "y = None"},
    "anomaly/05_evaluation.ipynb": _read("roles", "places"),
    "clustering/04_modeling.ipynb": {"y": "y = None"},
    "clustering/05_evaluation.ipynb": _read("roles", "places", "choice")
    | {"clusters": "clusters = evaluation.clusters"},
}
"""Lines that make a variable again, beside those of the released cell that opened the study."""

REUSED_NAMES = {
    "clustering/04_modeling.ipynb": {"space"},
    "forecasting/02_cleaning.ipynb": {"series"},
}
"""The variables that the new notebook still has, but for another kind of thing."""


def places_of(name: str, ids: list[str]) -> dict[str, list[str]]:
    return {id: place.split("+") for id, place in zip(ids, PLACES[name].split(), strict=True)}
