"""The JSON Schema against the loader: an editor must not underline what runs."""

import json
import re

import jsonschema
import pytest
import yaml

from scratch import REPOSITORY
from stagebook.errors import InputError
from stagebook.params import document
from stagebook.params.loading import check
from stagebook.params.reference import json_schema
from stagebook.params.schema import Params

SCHEMA = json.loads(json_schema())
EDITOR = jsonschema.validators.validator_for(SCHEMA, default=None)(SCHEMA)
BASE = {"data": "t.csv", "target": "y"}
SPELLINGS = [
    *("0.3", '"0.3"', ".3", "3e-1", "2", '"2"', '" 2 "', "+2", "2.0", "1_0", "010", "20", "0", "1", "40%"),
    *("true", "TRUE", '"Yes"', "off", "n", "null", "~", "", "word", "a*b", "2024-01-02", '","', "dot", "{}"),
    *("[]", "[2, 3]", '["2", 3]', "[a, b]", '[1, "0", 1]', "{a: null}", "{a: Number}", "{a: 1}"),
]


def as_typed(text):
    return document.parse(text, "")


def loads(given):
    try:
        check(Params, given, "")
    except InputError:
        return False
    return True


def in_editor(text):
    """JSON has no dates, so an editor takes one as text."""
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


def nested(path, value):
    for key in reversed(path):
        value = {key: value}
    if path[0] == "data" and len(path) > 1:
        value["data"].setdefault("path", "t.csv")
    return BASE | value


def settings(node, path=()):
    """The path of every setting, with each word that it can take."""
    if "tables" in path[:-1] or "stack" in path[:-1]:
        return
    if "$ref" in node:
        node = SCHEMA["$defs"][node["$ref"].rpartition("/")[2]]
    if path:
        yield path, [word for word in node.get("enum", []) if isinstance(word, str) and word.isidentifier()]
    for choice in node.get("anyOf", []):
        yield from settings(choice, path)
    for key, inner in node.get("properties", {}).items():
        yield from settings(inner, (*path, key))
    if isinstance(node.get("additionalProperties"), dict):
        yield from settings(node["additionalProperties"], (*path, "age"))


def test_it_is_a_valid_schema_that_names_its_draft():
    assert SCHEMA["$schema"] == "https://json-schema.org/draft/2020-12/schema"
    jsonschema.Draft202012Validator.check_schema(SCHEMA)


def test_every_spelling_that_the_loader_takes_for_any_setting_is_valid():
    tried = {}
    for path, words in settings(SCHEMA):
        spellings = tried.setdefault(path, set(SPELLINGS))
        for word in words:
            spellings |= {word, word.upper(), word.replace("_", "-"), word.title().replace("_", " "), f"[{word}]"}
    values = {text: (as_typed(text), in_editor(text)) for text in set().union(*tried.values())}
    taken = [(path, text) for path in tried for text in tried[path] if loads(nested(path, values[text][0]))]
    assert len(taken) > 2000
    assert [(path, text) for path, text in taken if not EDITOR.is_valid(nested(path, values[text][1]))] == []


def test_the_examples_and_those_of_the_docs_are_valid():
    texts = [file.read_text(encoding="utf-8") for file in (REPOSITORY / "params").glob("*.yaml")]
    assert all(EDITOR.is_valid(in_editor(text)) for text in texts)
    pages = [file.read_text(encoding="utf-8") for file in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]]
    blocks = re.findall(r"```yaml\n(.*?)```", "".join(pages), re.DOTALL)
    whole = [text for text in blocks if len(keys := re.findall(r"(?m)^(\w+):", text)) == len(set(keys))]
    taken = [text for text in whole if loads(BASE | as_typed(text))]
    assert len(taken) >= 10
    assert [text for text in taken if not EDITOR.is_valid(BASE | in_editor(text))] == []


@pytest.mark.parametrize(
    "text",
    [
        "modelling: {}",
        "modeling: {efort: quick}",
        "modeling: {effort: quickest}",
        "modeling: {models: [{model: forest, setings: {}}]}",
        "modeling: {self_training: perhaps}",
        "validation: holdoot",
        "evaluation: {threshold: f2}",
        "cleaning: {columns: {age: {impute: medain}}}",
        "cleaning: {max_missing: 40%}",
        "columns: {kinds: {age: numeric}}",
        "split: {test_size: 20}",
        "split: half",
        "seed: many",
        "seed: -1",
        "data: null",
    ],
)
def test_what_the_loader_refuses_is_invalid(text):
    assert not loads(BASE | as_typed(text))
    assert not EDITOR.is_valid(BASE | in_editor(text))
