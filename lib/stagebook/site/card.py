"""The model card's content: what someone who is handed the model needs to know before using it."""

import json
import shlex
from dataclasses import dataclass
from typing import Any, NamedTuple

from stagebook.display.blocks import Html
from stagebook.display.intervals import with_range
from stagebook.display.words import count, listing, names, quoted
from stagebook.measures import measure
from stagebook.site.front import Front

MOST_SCORES, MOST_INPUTS, MOST_IN_EXAMPLE = 8, 200, 30
LEFT_OUT = ("error_rate", "f_beta", "brier", "mape")


class Use(NamedTuple):
    purpose: str
    gives: str
    caution: str


USES = {
    "classification": Use(
        "To predict {target} for new rows like those of the study.",
        "The predicted class, and a probability for each class.",
        "It has learned what goes with {target}, not what causes it, and it repeats any unfairness in past labels.",
    ),
    "regression": Use(
        "To estimate {target} for new rows like those of the study.",
        "The estimate, and a range (low, high) that should hold the truth 19 times in 20.",
        "It has learned what goes with {target}, not what causes it, and knows nothing beyond the ranges that it saw.",
    ),
    "clustering": Use(
        "To place new rows in the groups that the study found.",
        "The number of the row's cluster.",
        "Every row is put in some cluster, even one that resembles none. The numbers change when the study is rerun.",
    ),
    "anomaly": Use(
        "To pick out new rows that are unlike those of the study, for a person to review.",
        "1 for a flagged row and 0 for any other, and a score: the higher, the stranger.",
        "A flag means rare, not wrong, so it is no ground for acting without a review.",
    ),
    "forecasting": Use(
        "To forecast {target} for the periods that follow the study's last.",
        "For each period the forecast, and a range (low, high) that should hold the truth 19 times in 20.",
        "It carries past patterns forward and cannot foresee a break in them. Rerun the study as new periods arrive.",
    ),
}


@dataclass(frozen=True)
class Card:
    """`about` is what the model file says of itself. Whatever the summary lacks is left out."""

    front: Front
    manifest: dict[str, Any]
    about: dict[str, Any]

    @property
    def summary(self) -> dict[str, Any]:
        return self.front.summary

    @property
    def forecasts(self) -> bool:
        return self.about["task"] == "forecasting"

    @property
    def use(self) -> Use:
        target = quoted(self.summary["target"]) if self.summary.get("target") else "the target"
        use = Use(*(text.format(target=target) for text in USES[self.about["task"]]))
        if self.summary.get("positive") is None or "threshold" not in self.summary:
            return use
        positive, threshold = quoted(self.summary["positive"]), self.summary["threshold"]
        rule = f" A row is called {positive} from a probability of {threshold:.3g}."
        return use._replace(gives=use.gives + rule)

    @property
    def data(self) -> dict[str, str]:
        rows, training = self.summary.get("rows", {}), self.about["training"] or {}
        parts = {"read": "read", "train": "to choose the model", "test": "to test it"}
        unused = [name for name, column in self.summary.get("columns", {}).items() if not column.get("used")]
        facts = {
            "Source": self.manifest["data"]["source"],
            "Rows": listing(f"{rows[part]:,} {role}" for part, role in parts.items() if rows.get(part)),
            "Delivered": f"{self.summary.get('model', {}).get('name', 'The model')}, refitted on "
            + (count(training["rows"], "row") if training and not self.forecasts else "all the rows"),
            "Not used": names((name for name in unused if name != self.summary.get("target")), 12),
        }
        return {title: fact for title, fact in facts.items() if fact}

    @property
    def inputs(self) -> dict[str, str]:
        """The kind of each column that the model takes."""
        kinds = {column["name"]: column["kind"] for column in self.about["reading"]["columns"]}
        return {name: kinds[name] for name in self.about["features"][:MOST_INPUTS]}

    @property
    def scores(self) -> list[dict[str, Any]]:
        test, baseline = self.summary.get("test", {}), self.summary.get("baseline", {})
        order = dict.fromkeys([*self.summary.get("headline", []), *(name for name in test if name not in LEFT_OUT)])
        return [
            {"kind": measure(name), "model": _cell(name, test), "baseline": _cell(name, baseline)}
            for name in order
            if test.get(name, {}).get("value") is not None
        ][:MOST_SCORES]

    @property
    def weak_summary(self) -> str:
        if self.forecasts and (lines := self.summary.get("drivers", {}).get("lines")):
            worst = max(lines, key=lambda line: line["size"])
            return f"Where the forecast is weakest ({worst['name']}), the test MASE is {worst['remark']}."
        return self.summary.get("weak_segments", {}).get("summary", "This study does not look for weak segments.")

    @property
    def weak_parts(self) -> list[dict[str, Any]]:
        """Each weak part, with its scores under their titles."""
        return [
            part | {"scores": {measure(name).title: _cell(name, part) for name in part if isinstance(part[name], dict)}}
            for part in self.summary.get("weak_segments", {}).get("parts", [])
        ]

    @property
    def commands(self) -> str:
        study = f"--study {shlex.quote(self.front.name)}"
        data = " --data new.csv" * bool(self.about["features"])
        reasons = " --reasons 3" * bool(self.about["training"] and not self.forecasts)
        lines = [f"stagebook predict {study}{data} --out predictions.csv{reasons}", f"stagebook serve {study}"]
        watched = "actuals.csv" if self.forecasts else "new.csv"
        return "\n".join(lines + [f"stagebook monitor {study} --data {watched}"] * bool(self.about["training"]))

    @property
    def request(self) -> str:
        """A call to the running service, with a made-up row if there is one that is short enough to show."""
        features, made_up = self.about["features"], (self.about["training"] or {}).get("background")
        if not features:
            return "curl http://127.0.0.1:8000/forecast"
        body = "@rows.json"
        if made_up and len(features) <= MOST_IN_EXAMPLE:
            row = {name: made_up[name][0] for name in features}
            body = shlex.quote(json.dumps([row], ensure_ascii=False, indent=1))
        return f"curl http://127.0.0.1:8000/predict --json {body}"

    @property
    def python(self) -> str:
        file = json.dumps(f"runs/{self.front.name}/model.skops", ensure_ascii=False)
        call = f"forecast({'future' * bool(self.about['features'])})" if self.forecasts else "answer(rows)"
        return f"import stagebook\n\nmodel = stagebook.load_model({file})\nmodel.{call}"


def _cell(name: str, scores: dict[str, Any]) -> Html:
    return with_range(measure(name), scores[name]) if name in scores else Html("")
