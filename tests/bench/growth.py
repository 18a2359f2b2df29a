"""Awkward inputs, each at one size and at four times that size. The cost should grow no faster."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from large_cluster import LargeCluster
from measure import Cost, measure, seconds
from scene import CORE, GROUP, Scene, crd_name, pod_template, resource, resources_path

Object = dict[str, Any]

FACTOR, MOST_GROWTH, RUNS = 4, 5, 5
# GNU time counts in hundredths of a second, so the ratio of shorter times would be noise.
SHORTEST_TIME = 0.05


def cost_of(scene: Any, command: list[str], status: int) -> Cost:
    """The cheapest run, since a busy machine only ever adds to the CPU time."""
    return min((measure(scene, command, status) for _ in range(RUNS)), key=lambda cost: cost.cpu)


def owner_reference(kind: int, name: str, uid: str) -> Object:
    return {"apiVersion": f"{GROUP}/v1", "kind": f"Kind{kind}", "name": name, "uid": uid}


def drained_pool(directory: Path, nodes: int) -> Cost:
    with LargeCluster(directory, nodes) as cluster:
        return cost_of(cluster, ["kubectl-safedrain", "-l", "pool=old", "--dry-run"], 0)


def full_cluster(directory: Path, nodes: int) -> Cost:
    with LargeCluster(directory, nodes, is_full=True) as cluster:
        return cost_of(cluster, ["kubectl-safedrain", "--check"], 1)


def shared_dependent(directory: Path, owners: int) -> Cost:
    """Half of the owners are of the type that goes."""
    names = [f"r{number}" for number in range(owners // 2)]
    with Scene(directory, "--bare") as scene:
        scene.create_crds(2)
        references = []
        for kind in 0, 1:
            uids = scene.create_all(resources_path(kind), (resource(kind, name) for name in names))
            references += [owner_reference(kind, name, uid) for name, uid in zip(names, uids)]
        scene.request("POST", f"{CORE}/configmaps",
                      {"metadata": {"name": "shared", "ownerReferences": references}})
        return cost_of(scene, ["kubectl-crdorphans", "impact", crd_name(0)], 1)


def stuck_chain(directory: Path, length: int) -> Cost:
    with Scene(directory, "--bare") as scene:
        scene.create_crds(1)
        owners: list[Object] = []
        for number in range(length):
            link = resource(0, f"r{number}")
            link["metadata"].update(ownerReferences=owners, finalizers=[f"{GROUP}/cleanup"])
            made = scene.request("POST", resources_path(0), link)["metadata"]
            scene.request("DELETE", f"{resources_path(0)}/{made['name']}")
            owners = [owner_reference(0, made["name"], made["uid"])]
        return cost_of(scene, ["kubectl-crdorphans", "scan"], 1)


def audit(directory: Path, objects: list[Object]) -> Cost:
    directory.mkdir()
    file = directory / "objects.json"
    file.write_text("\n".join(json.dumps({"apiVersion": "v1", **each}) for each in objects))
    offline = SimpleNamespace(directory=directory, environment=os.environ, requests_so_far=int)
    return cost_of(offline, ["kubectl-nsaudit", "-f", str(file), "-n", "shop"], 0)


def web_pod(number: int) -> Object:
    body = pod_template("web")
    body["metadata"]["name"] = f"web{number}"
    return {"kind": "Pod", **body}


def namespace_flags(directory: Path, count: int) -> Cost:
    pod = web_pod(0)
    pod["spec"]["containers"][0]["args"] = [f"--part{number}-namespace=kube-system"
                                            for number in range(count)]
    return audit(directory, [pod])


def shared_selector(directory: Path, count: int) -> Cost:
    services = [{"kind": "Service", "metadata": {"name": f"web{number}"},
                 "spec": {"selector": {"app": "web"}}} for number in range(count)]
    return audit(directory, [*map(web_pod, range(count)), *services])


SHAPES: list[tuple[Callable[[Path, int], Cost], int, str]] = [
    (drained_pool, 250, "safedrain `--dry-run` of a fifth of {} nodes, on a mock server"),
    (full_cluster, 125, "safedrain `--check` of {} full nodes, on a mock server"),
    (shared_dependent, 1500, "crdorphans `impact`, one ConfigMap with {} owners"),
    (stuck_chain, 1000, "crdorphans `scan`, {} terminating resources that each own the next"),
    (namespace_flags, 10000, "nsaudit, one container with {} namespace flags"),
    (shared_selector, 5000, "nsaudit, {} Services that each select as many pods"),
]


def compare_sizes(work: str, small: Cost, large: Cost) -> bool:
    """Prints the row, and returns whether the growth is within the limit."""
    cpu = large.cpu / max(small.cpu, SHORTEST_TIME)
    memory = large.megabytes / small.megabytes
    print(f"| {work} | {seconds(small.cpu)}, {seconds(large.cpu)} | {cpu:.1f}× "
          f"| {small.megabytes:.0f}, {large.megabytes:.0f} | {memory:.1f}× |", flush=True)
    return max(cpu, memory) <= MOST_GROWTH


def growth(directory: Path, scaled: Callable[[int], int]) -> None:
    """It prints a table of its own, so it comes last."""
    directory.mkdir()
    print("\n| Work | CPU | Growth | MB | Growth |\n" + "|---" * 5 + "|", flush=True)
    too_steep = []
    for shape, size, work in SHAPES:
        sizes = scaled(size), FACTOR * scaled(size)
        small, large = (shape(directory / f"{shape.__name__}{each}", each) for each in sizes)
        if not compare_sizes(work.format("{:,} and {:,}".format(*sizes)), small, large):
            too_steep.append(shape.__name__)
    if too_steep:
        sys.exit(f"bench: the cost grew more than {MOST_GROWTH} times for {', '.join(too_steep)}")
