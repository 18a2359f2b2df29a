"""Checks the forecast against the real scheduler, on small clusters made from a seed.

Usage: placements.py SEED ROUNDS. Each round is forecast and then drained regardless. A refusal
must leave some replacement Pending, and a lone pod that was foreseen to fit must be placed.
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "cluster"))
from apiclient import ApiError, Client  # noqa: E402

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
APPS = ["red", "green", "blue"]
KEYS = ["zone", "kubernetes.io/hostname"]
client = Client(int(os.environ["CLUSTER_SERVER"].rsplit(":", 1)[1]), os.environ["CLUSTER_CA"],
                os.environ["CLUSTER_SETUP_TOKEN"])


def wait_until(what, condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"still waiting until {what}")
        time.sleep(0.3)


def items(path):
    return json.loads(client.request("GET", path))["items"]


def condition(pod, kind):
    return next((c["status"] for c in pod["status"].get("conditions", []) if c["type"] == kind), "")


class Round:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.name = f"{os.environ['ID']}-{seed}"
        self.node = f"{self.name}-0"
        self.pods = f"/api/v1/namespaces/{self.name}/pods"
        self.replicas = 0

    def chance(self, probability):
        return self.random.random() < probability

    def container(self, name):
        cpu = self.random.choice(["100m", "500m", "1", "1500m"])
        return {"name": name, "image": "example.com/x", "resources": {"requests": {"cpu": cpu}}}

    def term(self):
        return {REQUIRED: [{"topologyKey": self.random.choice(KEYS),
                            "labelSelector": {"matchLabels": {"app": self.random.choice(APPS)}}}]}

    def pod_spec(self, app):
        spec = {"nodeSelector": {"pool": self.name}, "containers": [self.container("main")],
                "affinity": {}}
        if self.chance(0.2):
            spec["initContainers"] = [self.container("init")]
        if self.chance(0.15):
            spec["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
        if self.chance(0.4):
            spec["tolerations"] = [{"key": "special", "operator": "Exists"}]
        if self.chance(0.3):
            spec["affinity"]["podAntiAffinity"] = self.term()
        if self.chance(0.15):
            spec["affinity"]["podAffinity"] = self.term()
        if self.chance(0.2):
            spec["affinity"]["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": [{
                "matchExpressions": [{"key": "zone", "values": [self.random.choice("abc")],
                                      "operator": self.random.choice(["In", "NotIn"])}]}]}}
        if self.chance(0.35):
            spec["topologySpreadConstraints"] = [{
                "maxSkew": self.random.choice([1, 1, 2]), "topologyKey": self.random.choice(KEYS),
                "whenUnsatisfiable": "DoNotSchedule",
                "labelSelector": {"matchLabels": {"app": app}}}]
        return spec

    def add_pod(self, labels, spec, node):
        client.request("POST", self.pods, {"metadata": {"generateName": "old-", "labels": labels},
                                           "spec": {**spec, "nodeName": node}})

    def add_node(self, index):
        name = f"{self.name}-{index}"
        taints = [{"key": "special", "effect": "NoSchedule"}] if self.chance(0.2) else []
        client.request("POST", "/api/v1/nodes", {
            "metadata": {"name": name,
                         "labels": {"pool": self.name, "zone": self.random.choice("abc")}},
            "spec": {"taints": taints},
            "status": {"capacity": {"cpu": self.random.choice("2346")}}})
        for _ in range(self.random.randint(0, 2) if index else 0):
            app = self.random.choice(APPS)
            self.add_pod({"app": app}, self.pod_spec(app), name)

    def build(self):
        """The pods come first and are adopted, so that they start on the node whatever they ask."""
        client.request("POST", "/api/v1/namespaces", {"metadata": {"name": self.name}})
        try:
            client.request("POST", f"/api/v1/namespaces/{self.name}/serviceaccounts",
                           {"metadata": {"name": "default"}})
        except ApiError as error:
            if error.code != 409:
                raise
        for index in range(self.random.randint(2, 4)):
            self.add_node(index)
        self.sets = []
        for app in self.random.sample(APPS, self.random.choice([1, 1, 2])):
            labels, spec = {"app": app, "moves": "yes"}, self.pod_spec(app)
            replicas = self.random.choice([1, 1, 2, 3])
            self.replicas += replicas
            for _ in range(replicas):
                self.add_pod(labels, spec, self.node)
            self.sets.append({"metadata": {"name": app}, "spec": {
                "replicas": replicas, "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": spec}}})

    def adopt(self):
        wait_until("the pods run", lambda: all(
            condition(pod, "Ready") == "True" for pod in items(self.pods)))
        for each in self.sets:
            client.request("POST", f"/apis/apps/v1/namespaces/{self.name}/replicasets", each)

    def moving_pods(self):
        return items(f"{self.pods}?labelSelector=moves")

    def safedrain(self, *flags):
        done = subprocess.run(["kubectl-safedrain", self.node, "-o", "json", *flags],
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"{self.name}: exit {done.returncode}: {done.stdout.decode()}")
        return json.loads(done.stdout)

    def forecast_and_drain(self):
        wait_until("the pods are adopted", lambda: all(
            pod["metadata"].get("ownerReferences") for pod in self.moving_pods()))
        wait_until("the nodes are ready", lambda: "not-ready" not in json.dumps(
            [node["spec"] for node in items(f"/api/v1/nodes?labelSelector=pool={self.name}")]))
        self.findings = self.safedrain("--dry-run")["findings"]
        self.refused = any(each["code"] in ("no-room", "pod-pinned") for each in self.findings)
        self.safedrain("--like-kubectl", "--timeout=120s")

    def is_placed(self):
        return sum(pod["spec"].get("nodeName", self.node) != self.node
                   for pod in self.moving_pods()) >= self.replicas

    def check(self):
        if self.replicas == 1 and not self.refused:
            wait_until(f"{self.name} is placed, as foreseen: {self.findings}", self.is_placed)
        wait_until("the scheduler has spoken", lambda: self.replicas == sum(
            bool(condition(pod, "PodScheduled")) for pod in self.moving_pods()))
        if self.refused and self.is_placed():
            sys.exit(f"{self.name}: refused, but the scheduler placed all: {self.findings}")


def main(seed, count):
    rounds = [Round(int(seed) * 1000 + index) for index in range(int(count))]
    for step in (Round.build, Round.adopt, Round.forecast_and_drain, Round.check):
        for each in rounds:
            step(each)
    print(json.dumps({"refused": sum(each.refused for each in rounds),
                      "placed": sum(each.is_placed() for each in rounds), "rounds": len(rounds)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
