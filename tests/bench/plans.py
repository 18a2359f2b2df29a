"""The rows for safedrain's plans of large clusters."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from large_cluster import PODS_PER_NODE, LargeCluster
from measure import compare, measure, seconds
from scene import APPS, CORE, Scene, pod_template, workload

Scaled = Callable[[int], int]
READY = [{"type": "Ready", "status": "True"}]


def fill(scene: Scene, nodes: int) -> None:
    room = {"cpu": "8", "memory": "32Gi", "pods": "110"}
    status = {"capacity": room, "allocatable": room, "conditions": READY}

    def pod(number: int) -> dict[str, Any]:
        app = number // PODS_PER_NODE
        body = pod_template(f"app{app}")
        body["metadata"].update(name=f"pod{number}", ownerReferences=[{
            "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"app{app}", "uid": owners[app],
            "controller": True}])
        body["spec"]["nodeName"] = f"node-{number % nodes}"
        return body

    def make_ready(number: int) -> None:
        """Only a pod that is Ready gets a forecast."""
        scene.request("PATCH", f"{CORE}/pods/pod{number}/status",
                      {"status": {"phase": "Running", "conditions": READY}})

    scene.request("POST", f"{CORE}/serviceaccounts", {"metadata": {"name": "default"}})
    for number in range(nodes):
        scene.request("POST", "/api/v1/nodes",
                      {"metadata": {"name": f"node-{number}"}, "status": status})
        scene.request("PATCH", f"/api/v1/nodes/node-{number}", {"spec": {"taints": None}})
    owners = scene.create_all(f"{APPS}/replicasets",
                              (workload(f"app{n}", PODS_PER_NODE) for n in range(nodes)))
    scene.create_all(f"{CORE}/pods", map(pod, range(nodes * PODS_PER_NODE)))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(make_ready, range(nodes * PODS_PER_NODE)))


def size(nodes: int) -> str:
    return f"{nodes:,} nodes, {nodes * PODS_PER_NODE:,} pods"


def drain_plan(directory: Path, scaled: Scaled) -> None:
    nodes, all_pods = scaled(500), ["get", "pods", "-A", "-o", "json"]
    with Scene(directory, "--bare") as scene:
        fill(scene, nodes)
        compare(scene, f"safedrain `--dry-run`, {size(nodes)}",
                ["safedrain", "node-0", "--dry-run"], all_pods, runs=3)
        compare(scene, f"safedrain `--check`, {size(nodes)}", ["safedrain", "--check"], all_pods,
                runs=3)


def measure_on_mock(directory: Path, nodes: int, work: str, *arguments: str,
                    is_full: bool = False) -> None:
    """The wall time would be the mock's, so the row leaves it out."""
    with LargeCluster(directory, nodes, is_full) as cluster:
        cost = measure(cluster, ["kubectl-safedrain", *arguments], 1 if is_full else 0)
    print(f"| safedrain {work}, {size(nodes)}, on a mock server |{' |' * 6} {seconds(cost.cpu)} "
          f"| {cost.megabytes:.0f} | {cost.requests} |", flush=True)


def pool_plan(directory: Path, scaled: Scaled) -> None:
    nodes = scaled(500)
    measure_on_mock(directory, nodes, f"`--dry-run` of {nodes // 5} nodes at once",
                    "-l", "pool=old", "--dry-run")


def large_check(directory: Path, scaled: Scaled) -> None:
    measure_on_mock(directory, scaled(5000), "`--check`", "--check")


def full_check(directory: Path, scaled: Scaled) -> None:
    measure_on_mock(directory, scaled(500), "`--check` where no pod has room", "--check",
                    is_full=True)
