"""Changes the cluster at random while a node drains, and then judges each eviction by the history.

Usage: churn.py SEED ROUNDS. New pods start only when the test lets them, and a workload is changed
only while the drain waits for its new pods. So no eviction can have been decided before the change.
"""

import json
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "cluster"))
from apiclient import ApiError, Client  # noqa: E402

REPLICAS = 4
START = "kubelet.test/start"
# A drain that ignores a change does its harm well within this many seconds.
TEMPTATION = 2
ROUNDS_AT_ONCE = 3


def wait_until(what, condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, f"still waiting until {what}"
        time.sleep(0.3)


def version_of(item):
    return int(item["metadata"]["resourceVersion"])


def conditions_of(pod):
    return pod["status"].get("conditions", [])


def is_evicted(pod):
    return any(each.get("reason") == "EvictionByEvictionAPI" for each in conditions_of(pod))


def serves(pod):
    is_ready = any(each["type"] == "Ready" and each["status"] == "True"
                   for each in conditions_of(pod))
    return is_ready and not is_evicted(pod) and "deletionTimestamp" not in pod["metadata"]


class Workload:
    def __init__(self, name, plural):
        self.name = name
        self.plural = plural
        self.replicas = REPLICAS
        self.limit = 1
        self.is_resized = False
        # From each resourceVersion on: how many pods must serve, and which may not be evicted.
        self.rules = []

    def rule_at(self, version):
        return [rule for since, *rule in self.rules if since < version][-1]


class Round:
    def __init__(self, seed, first_change):
        self.client = Client(int(os.environ["CLUSTER_SERVER"].rsplit(":", 1)[1]),
                             os.environ["CLUSTER_CA"], os.environ["CLUSTER_SETUP_TOKEN"])
        self.random = random.Random(seed)
        self.name = f"{os.environ['ID']}-{seed}"
        self.node, *self.spares = (f"{self.name}-{letter}" for letter in "abc")
        self.core = f"/api/v1/namespaces/{self.name}"
        self.budget = f"/apis/policy/v1/namespaces/{self.name}/poddisruptionbudgets"
        self.web, self.db = Workload("web", "deployments"), Workload("db", "statefulsets")
        self.wanted = [first_change, *self.random.sample(list(CHANGES), 2)]
        self.changes = []
        self.doomed = None

    def call(self, method, path, body=None):
        return json.loads(self.client.request(method, path, body))

    def path(self, workload):
        return f"/apis/apps/v1/namespaces/{self.name}/{workload.plural}/{workload.name}"

    def pods(self, workload=None):
        selector = f"app={workload.name}" if workload else ""
        return self.call("GET", f"{self.core}/pods?labelSelector={selector}")["items"]

    def pods_to_move(self, workload):
        return [pod["metadata"]["name"] for pod in self.pods(workload)
                if pod["spec"].get("nodeName") == self.node and serves(pod)]

    def starting_pods(self, workload=None):
        return [pod["metadata"]["name"] for pod in self.pods(workload)
                if pod["status"]["phase"] == "Pending" and "nodeName" in pod["spec"]]

    def set_rule(self, workload, held=()):
        marker = self.call("POST", f"{self.core}/configmaps", {"metadata": {"generateName": "at-"}})
        workload.rules.append((version_of(marker), workload.replicas - workload.limit,
                               {*held, self.doomed}))

    # The cluster before the drain.

    def add_node(self, name, start):
        self.call("POST", "/api/v1/nodes", {"metadata": {
            "name": name, "labels": {"pool": self.name}, "annotations": {START: start}}})
        wait_until("the node is ready",
                   lambda: not self.call("GET", f"/api/v1/nodes/{name}")["spec"].get("taints"))

    def add_volume(self, claim):
        self.call("POST", "/api/v1/persistentvolumes", {
            "metadata": {"name": f"{self.name}-{claim}"},
            "spec": {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
                     "claimRef": {"namespace": self.name, "name": claim},
                     "nfs": {"server": "127.0.0.1", "path": "/"}}})

    def create(self, workload):
        labels = {"app": workload.name, "guard": workload.name}
        spec = {"replicas": workload.replicas, "selector": {"matchLabels": {"app": workload.name}},
                "template": {"metadata": {"labels": labels}, "spec": {
                    "nodeSelector": {"pool": self.name},
                    "containers": [{"name": "main", "image": "example.com/x"}]}}}
        if workload is self.web:
            # A rollout that takes pods down by itself would race with any drain.
            spec["strategy"] = {"rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}}
        else:
            spec["podManagementPolicy"] = "Parallel"
            spec["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": {
                "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]
        self.call("POST", self.path(workload).rpartition("/")[0],
                  {"metadata": {"name": workload.name}, "spec": spec})

    def build(self):
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": self.name}})
        self.add_node(self.node, "0")
        for ordinal in range(REPLICAS + 1):
            self.add_volume(f"data-db-{ordinal}")
        self.create(self.web)
        self.create(self.db)
        self.call("POST", f"{self.core}/services", {
            "metadata": {"name": "web"},
            "spec": {"selector": {"app": "web"}, "ports": [{"port": 80}]}})
        self.call("POST", self.budget, {"metadata": {"name": "web"}, "spec": {
            "maxUnavailable": 2, "selector": {"matchLabels": {"guard": "web"}}}})
        self.web.limit = 2
        wait_until("the pods serve", lambda: sum(map(serves, self.pods())) == 2 * REPLICAS)
        wait_until("the budget is open", lambda: self.call(
            "GET", f"{self.budget}/web")["status"]["disruptionsAllowed"] == 2)
        for spare in self.spares:
            self.add_node(spare, "never")
        self.set_rule(self.web)
        self.set_rule(self.db)

    # The changes.

    def scale(self, workload):
        workload.is_resized = True
        step = self.random.choice([-1, 1])
        workload.replicas += step
        # Fewer replicas let the drain go on at once, so the rule must be there first.
        if step < 0:
            self.set_rule(workload)
        self.call("PATCH", self.path(workload), {"spec": {"replicas": workload.replicas}})

    def roll(self, workload):
        workload.is_resized = True
        self.call("PATCH", self.path(workload),
                  {"spec": {"template": {"metadata": {"annotations": {"rolled": "yes"}}}}})

    def orphan(self, workload):
        def is_gone():
            owners = self.call("GET", self.path(workload).rpartition("/")[0])["items"]
            return not owners

        self.call("DELETE", self.path(workload), {"propagationPolicy": "Orphan"})
        wait_until("the owner is gone", is_gone)

    def recreate_owner(self, workload):
        self.orphan(workload)
        self.create(workload)

    def orphan_for_a_while(self, workload):
        self.orphan(workload)
        self.tempt(workload)
        self.create(workload)

    def move_label(self, workload):
        for name in self.pods_to_move(workload):
            self.call("PATCH", f"{self.core}/pods/{name}",
                      {"metadata": {"labels": {"guard": "no"}}})
        workload.limit = 1

    def delete_budget(self, workload):
        self.call("DELETE", self.budget)
        workload.limit = 1

    def delete_claim(self, workload):
        self.doomed = self.random.choice(self.pods_to_move(workload))
        self.call("DELETE", f"{self.core}/persistentvolumeclaims/data-{self.doomed}")

    def cordon(self, nodes, value):
        for name in nodes:
            self.call("PATCH", f"/api/v1/nodes/{name}", {"spec": {"unschedulable": value}})

    def cordon_one_spare(self, _):
        self.cordon(self.spares[:1], True)

    def cordon_all_for_a_while(self, workload):
        self.cordon(self.spares, True)
        self.tempt(workload)
        self.cordon(self.spares, False)

    # The drain.

    def start_pods(self, workload=None):
        for name in self.starting_pods(workload):
            try:
                self.call("PATCH", f"{self.core}/pods/{name}",
                          {"metadata": {"annotations": {START: "0"}}})
            except ApiError as error:
                if error.code != 404:
                    raise

    def tempt(self, workload):
        """Makes the workload whole while none of its pods may be evicted."""
        self.set_rule(workload, held=self.pods_to_move(workload))
        time.sleep(0.5)
        self.start_pods(workload)
        time.sleep(TEMPTATION)
        self.set_rule(workload)

    def is_awaited(self, workload):
        pods = self.pods(workload)
        is_at_limit = sum(map(serves, pods)) <= workload.replicas - workload.limit
        return is_at_limit and len(self.starting_pods(workload)) >= workload.limit

    def make_change(self, change, process):
        workload = getattr(self, self.random.choice(CHANGES[change]))
        # After a change of size or template, there is no telling when the drain has to wait.
        if not self.pods_to_move(workload) or self.doomed or workload.is_resized:
            return

        def has_to_wait():
            assert process.poll() is None, f"it exited {process.returncode} too soon"
            return self.is_awaited(workload) or not self.pods_to_move(workload)

        wait_until(f"the drain waits for {workload.name}", has_to_wait)
        if self.pods_to_move(workload):
            change(self, workload)
            self.changes.append(change.__name__)
            self.set_rule(workload)
            time.sleep(0.5)

    def only_doomed_pod_is_left(self):
        self.start_pods()
        return self.doomed and not self.starting_pods() and not self.pods_to_move(self.web)

    def drain(self):
        wait = self.random.choice(["0", "100ms"])
        with open(f"{self.name}.log", "w") as log:
            process = subprocess.Popen(["kubectl-safedrain", self.node, f"--endpoint-wait={wait}"],
                                       stdout=log, stderr=log)
        try:
            for change in self.wanted:
                self.make_change(change, process)
            wait_until("the drain ends",
                       lambda: process.poll() is not None or self.only_doomed_pod_is_left())
            if self.doomed:
                for _ in range(REPLICAS):
                    time.sleep(TEMPTATION / 2)
                    self.start_pods()
        finally:
            process.send_signal(signal.SIGTERM)
            self.status = process.wait()

    # The verdict.

    def history(self, since):
        """Yields each change of a pod, up to a last one that is made here."""
        self.call("POST", f"{self.core}/pods", {"metadata": {"name": "end"}, "spec": {
            "schedulerName": "none", "containers": [{"name": "main", "image": "example.com/x"}]}})
        for event in self.client.watch(f"{self.core}/pods?watch=1&resourceVersion={since}"):
            if event["object"]["metadata"]["name"] == "end":
                return
            yield event["type"], event["object"]

    def judge_eviction(self, pod, others):
        name, app = pod["metadata"]["name"], pod["metadata"]["labels"]["app"]
        least, held = getattr(self, app).rule_at(version_of(pod))
        serving = sum(serves(each) for each in others if each["metadata"]["labels"]["app"] == app)
        assert name not in held, f"{name} was evicted while it had to stay"
        assert pod["metadata"].get("ownerReferences"), f"{name} was evicted with no owner"
        assert serving >= least, f"evicting {name} left {serving} serving, and not {least}"

    def judge_history(self, first):
        pods = {pod["metadata"]["uid"]: pod for pod in first["items"]}
        self.evictions = 0
        for kind, pod in self.history(version_of(first)):
            before = pods.pop(pod["metadata"]["uid"], pod)
            if is_evicted(pod) and not is_evicted(before):
                self.evictions += 1
                self.judge_eviction(pod, pods.values())
            if kind != "DELETED":
                pods[pod["metadata"]["uid"]] = pod

    def judge_end(self):
        if self.doomed:
            assert self.status in (1, 128 + signal.SIGTERM), f"it exited {self.status}"
            self.call("GET", f"{self.core}/persistentvolumeclaims/data-{self.doomed}")
            return
        assert self.status == 0, f"it exited {self.status}"
        for workload in (self.web, self.db):
            serving = sum(map(serves, self.pods(workload)))
            assert not self.pods_to_move(workload), f"{workload.name} is still on the node"
            assert serving >= min(workload.replicas, REPLICAS), f"{workload.name} is short of pods"

    def play(self):
        try:
            self.build()
            first = self.call("GET", f"{self.core}/pods")
            self.drain()
            self.judge_end()
            self.judge_history(first)
        except AssertionError as error:
            log = Path(f"{self.name}.log")
            return f"{self.name}, after {self.changes}: {error}\n{log.exists() and log.read_text()}"
        return None


# Each change, and the workloads that it can be made to.
CHANGES = {
    Round.scale: ["web", "db"],
    Round.roll: ["web"],
    Round.recreate_owner: ["web", "db"],
    Round.orphan_for_a_while: ["db"],
    Round.move_label: ["web"],
    Round.delete_budget: ["web"],
    Round.delete_claim: ["db"],
    Round.cordon_one_spare: ["web", "db"],
    Round.cordon_all_for_a_while: ["web", "db"],
}


def main(seed, count):
    # Every change comes first in some round, so that none is left out.
    rounds = [Round(int(seed) * 1000 + index, list(CHANGES)[index % len(CHANGES)])
              for index in range(int(count))]
    with ThreadPoolExecutor(ROUNDS_AT_ONCE) as pool:
        failures = list(filter(None, pool.map(Round.play, rounds)))
    if failures:
        sys.exit("\n".join(failures))
    print(json.dumps({"rounds": len(rounds), "evictions": sum(each.evictions for each in rounds),
                      "drained": sum(each.status == 0 for each in rounds),
                      "changes": sorted({name for each in rounds for name in each.changes})}))


if __name__ == "__main__":
    main(*sys.argv[1:])
