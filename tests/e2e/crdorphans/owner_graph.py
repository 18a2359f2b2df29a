#!/usr/bin/env python3
"""Random owner graphs around the CRD roots.$GROUP.

    owner_graph.py build SEED > GRAPH   makes them, and prints {uid: path}
    owner_graph.py living < GRAPH       prints the UIDs that still exist, sorted
"""

import json
import os
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "cluster"))
from apiclient import ApiError, Client  # noqa: E402

GRAPHS, NODES = 12, 14
NS, GROUP = os.environ["NS"], os.environ["GROUP"]
COLLECTIONS = {
    "Root": (f"{GROUP}/v1", f"/apis/{GROUP}/v1/namespaces/{NS}/roots"),
    "Other": (f"{GROUP}/v1", f"/apis/{GROUP}/v1/namespaces/{NS}/others"),
    "ConfigMap": ("v1", f"/api/v1/namespaces/{NS}/configmaps"),
    "Secret": ("v1", f"/api/v1/namespaces/{NS}/secrets"),
    "ClusterRole": ("rbac.authorization.k8s.io/v1",
                    "/apis/rbac.authorization.k8s.io/v1/clusterroles"),
}
client = Client(int(os.environ["CLUSTER_SERVER"].rsplit(":", 1)[1]), os.environ["CLUSTER_CA"],
                os.environ["CLUSTER_SETUP_TOKEN"])


def call(method, path, body=None):
    return json.loads(client.request(method, path, body))


def reference(owner):
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"],
            "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}


def path_of(node):
    return f"{COLLECTIONS[node['kind']][1]}/{node['metadata']['name']}"


def owners_of(dice, node, nodes, crd):
    """Any of the nodes, so there are cycles and cluster-wide objects with namespaced owners."""
    earlier = nodes[:nodes.index(node)]
    pool = [other for other in nodes if other is not node] if dice.random() < 0.2 else earlier
    count = min(len(pool), dice.choice([0, 1, 1, 1, 1, 2, 2, 3]))
    owners = [reference(owner) for owner in dice.sample(pool, count)]
    if dice.random() < 0.1:
        owners.append(reference(crd))
    if owners and dice.random() < 0.08:
        owners.append({"apiVersion": f"{GROUP}/v9", "kind": "Other", "name": "x", "uid": "x"})
    return owners


def build(seed):
    dice = random.Random(seed)
    crd = call("GET", f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/roots.{GROUP}")
    paths = {}
    for graph in range(GRAPHS):
        kinds = ["Root", "Root"] + dice.choices(list(COLLECTIONS), [1, 2, 4, 2, 1], k=NODES - 2)
        nodes = [call("POST", COLLECTIONS[kind][1], {
            "apiVersion": COLLECTIONS[kind][0], "kind": kind,
            "metadata": {"name": f"{NS}-{graph}-{number}"},
        }) for number, kind in enumerate(kinds)]
        for node in nodes:
            node["metadata"]["ownerReferences"] = owners_of(dice, node, nodes, crd)
            call("PUT", path_of(node), node)
            paths[node["metadata"]["uid"]] = path_of(node)
    print(json.dumps(paths))


def living(paths):
    found = set()
    for collection in {path.rsplit("/", 1)[0] for path in paths.values()}:
        try:
            found |= {item["metadata"]["uid"] for item in call("GET", collection)["items"]}
        except ApiError as error:
            if error.code != 404:
                raise
    print("\n".join(sorted(found & set(paths))))


if __name__ == "__main__":
    if sys.argv[1] == "build":
        build(int(sys.argv[2]))
    else:
        living(json.load(sys.stdin))
