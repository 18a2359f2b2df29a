#!/usr/bin/env python3
"""Compares the fields that `impact --upgrade-to` calls lost with those that the server drops.

usage: pruning.py SEED [FILE]

FILE is a JSON array of CRDs; without it, random schemas are made. Each CRD starts with a schema
that keeps everything, and gets random objects. It is then upgraded to its real schema, and after
that to one that has lost fields at random. The server prunes as it reads, so a list shows what it
drops.
"""

import json
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "cluster"))
from apiclient import ApiError, Client  # noqa: E402

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
OPEN = "x-kubernetes-preserve-unknown-fields"
EMBEDDED = "x-kubernetes-embedded-resource"
STRUCTURE = {"type", "properties", "items", "additionalProperties", OPEN, EMBEDDED,
             "x-kubernetes-int-or-string"}
GROUP = os.environ["GROUP"]
RANDOM_SCHEMAS, OBJECTS_EACH = 6, 8

dice = random.Random(int(sys.argv[1]))
client = Client(int(os.environ["CLUSTER_SERVER"].rsplit(":")[-1]), os.environ["CLUSTER_CA"],
                os.environ["CLUSTER_SETUP_TOKEN"])


def request(method, path, body=None):
    return json.loads(client.request(method, path, body))


def random_schema(depth):
    if not depth:
        return dice.choice([{"type": "string"}, {OPEN: True}, {"type": "object"}])
    shape = dice.choice(["struct", "struct", "map", "list", "open", "embedded"])
    inner = random_schema(depth - 1)
    if shape == "map":
        return {"type": "object", "additionalProperties": dice.choice([True, inner, inner])}
    if shape == "list":
        return {"type": "array", "items": inner, **dice.choice([{}, {OPEN: True}])}
    schema = {"type": "object", "properties": {name: random_schema(dice.randrange(depth))
                                               for name in dice.sample("abcde", 3)}}
    return {**schema, **{"struct": {}, "open": {OPEN: True}, "embedded": {EMBEDDED: True}}[shape]}


def random_value(schema, depth=0):
    """Mostly what the schema names, and some keys that it does not."""
    if not isinstance(schema, dict) or not schema.get("type"):
        return dice.choice(["text", {"stray": {"deeper": 1}}, [{"stray": 1}]])
    if schema["type"] == "array":
        return [random_value(schema["items"], depth + 1) for _ in range(dice.randint(1, 2))]
    if schema["type"] != "object":
        return {"string": "text", "boolean": True}.get(schema["type"], 1)
    known = sorted(schema.get("properties", {}))
    chosen = dice.sample(known, min(len(known), max(1, 6 - depth)))
    value = {name: random_value(schema["properties"][name], depth + 1) for name in chosen}
    if "additionalProperties" in schema or dice.random() < 0.4:
        value["stray"] = random_value(schema.get("additionalProperties"), depth + 1)
    if schema.get(EMBEDDED):
        value.update(apiVersion="v1", kind="Pod", metadata={"name": "pod", "stray": "text"})
    return value


def narrowed(schema, loss):
    """Only its structure, less that share of its fields and of its openness.

    Defaults go too: a field that was only ever defaulted would vanish without being pruned.
    """
    if not isinstance(schema, dict):
        return schema
    result = {key: value for key, value in schema.items() if key in STRUCTURE}
    for key in sorted({"items", "additionalProperties"} & result.keys()):
        result[key] = narrowed(result[key], loss)
    if "properties" in result:
        result["properties"] = {name: narrowed(inner, loss)
                                for name, inner in result["properties"].items()
                                if dice.random() >= loss}
    if result.get(EMBEDDED) and not result.get("properties"):
        result[OPEN] = True
    elif "type" in result and dice.random() < loss:
        result.pop(OPEN, None)
    return result


def crd(number, schema, stage):
    """Each stage adds a field, whose default shows when the server has taken the schema up."""
    marks = {f"stage{each}": {"type": "boolean", "default": True} for each in range(stage + 1)}
    properties = {**schema.get("properties", {}), **marks}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": f"kind{number}s.{GROUP}"},
            "spec": {"group": GROUP, "scope": "Cluster",
                     "names": {"kind": f"Kind{number}", "plural": f"kind{number}s"},
                     "versions": [{"name": "v1", "served": True, "storage": True, "schema": {
                         "openAPIV3Schema": {**schema, "properties": properties}}}]}}


def objects_at(number, stage):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            items = request("GET", f"/apis/{GROUP}/v1/kind{number}s")["items"]
            if all(f"stage{stage}" in item for item in items):
                return items
        except ApiError:
            pass
        time.sleep(0.1)
    sys.exit(f"the server did not take up stage {stage} of kind{number}s")


def missing(before, after, path=""):
    if isinstance(before, list):
        for old, new in zip(before, after):
            yield from missing(old, new, f"{path}[]")
    elif isinstance(before, dict):
        for key, old in before.items():
            inner = f"{path}.{key}" if path else key
            if key not in after:
                yield inner
            elif inner != "metadata":
                yield from missing(old, after[key], inner)


def forecast(crds):
    command = ["kubectl-crdorphans", "impact", "--upgrade-to", "-", "--show-all", "-o", "json"]
    result = subprocess.run(command, input="\n".join(map(json.dumps, crds)), text=True,
                            capture_output=True)
    if result.returncode > 1:
        sys.exit(result.stdout + result.stderr)
    return {(finding["object"]["kind"], finding["object"]["name"],
             re.sub(r"\[\d+\]", "[]", finding["field"]))
            for finding in json.loads(result.stdout)["findings"]
            if finding["code"] == "field-pruned"}


def upgrade(schemas, stage):
    crds = [crd(number, schema, stage) for number, schema in enumerate(schemas)]
    before = [objects_at(number, stage - 1) for number in range(len(crds))]
    foreseen = forecast(crds)
    dropped = set()
    for number, wanted in enumerate(crds):
        path = f"{CRDS}/{wanted['metadata']['name']}"
        request("PUT", path, {**request("GET", path), "spec": wanted["spec"]})
        for old, new in zip(before[number], objects_at(number, stage)):
            dropped |= {(old["kind"], old["metadata"]["name"], field)
                        for field in missing(old, new)}
    if foreseen != dropped or not dropped:
        sys.exit(f"stage {stage}: missed {sorted(dropped - foreseen)[:10]}, "
                 f"and wrongly foresaw {sorted(foreseen - dropped)[:10]}")
    print(f"stage {stage}: foresaw all {len(dropped)} dropped fields of {len(crds)} CRDs")


def main():
    if len(sys.argv) > 2:
        with open(sys.argv[2]) as file:
            schemas = [version["schema"]["openAPIV3Schema"] for each in json.load(file)
                       for version in each["spec"]["versions"] if version["storage"]]
    else:
        schemas = [{"type": "object", "properties": {name: random_schema(4) for name in "abc"}}
                   for _ in range(RANDOM_SCHEMAS)]
    for number in range(len(schemas)):
        request("POST", CRDS, crd(number, {"type": "object", OPEN: True}, 0))
    for number, schema in enumerate(schemas):
        objects_at(number, 0)
        for index in range(OBJECTS_EACH):
            request("POST", f"/apis/{GROUP}/v1/kind{number}s", {
                **random_value(schema), "apiVersion": f"{GROUP}/v1", "kind": f"Kind{number}",
                "metadata": {"name": f"object{index}"}})
    for stage, loss in (1, 0), (2, 0.25):
        upgrade([narrowed(schema, loss) for schema in schemas], stage)


main()
