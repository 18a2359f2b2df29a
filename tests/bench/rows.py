"""What is measured. Each row takes a scratch directory and a function that scales its sizes."""

import json
import statistics
import subprocess
import time

from measure import compare, measure, median, print_row, seconds
from scene import (APPS, CORE, CRDS, GROUP, Scene, crd, crd_name, pod_template, resource,
                   resources_path, wait_until, workload)

ESTABLISHED = ["wait", "--for", "condition=established"]


def one_crd(directory, scaled):
    with Scene(directory, "--bare") as scene:
        scene.create_crds(1)
        compare(scene, "crdwait, one ready CRD", "crdwait", [crd_name(0)],
                [*ESTABLISHED, f"crd/{crd_name(0)}"], runs=21)


def many_crds(directory, scaled):
    names = [crd_name(number) for number in range(scaled(300))]
    with Scene(directory, "--bare") as scene:
        scene.create_crds(len(names))
        first = measure(scene, ["kubectl-crdwait", *names])
        theirs = measure(scene, ["kubectl", *ESTABLISHED, "crd", *names])
        print_row(f"crdwait, {len(names)} CRDs, first use", first, theirs)
        print_row(f"crdwait, {len(names)} CRDs, again",
                  median(measure(scene, ["kubectl-crdwait", *names]) for _ in range(5)), theirs,
                  measure(scene, ["kubectl", "crdwait", *names]))


def delay_until_exit(scene, arguments, make_ready, pause):
    with subprocess.Popen(["kubectl-crdwait", *arguments], env=scene.environment,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as waiter:
        next(line for line in waiter.stderr if ": [" in line)
        time.sleep(pause)
        make_ready()
        ready_at = time.monotonic()
        if waiter.wait() != 0:
            raise RuntimeError(waiter.stderr.read())
        return time.monotonic() - ready_at


def reaction(directory, scaled):
    """A new CRD is watched. A namespace that appears shows only in the next dry run."""
    pauses = [0.3 + 0.037 * turn for turn in range(11)]
    with Scene(directory, "--bare") as scene:
        watched = [delay_until_exit(scene, [crd_name(turn)],
                                    lambda: scene.request("POST", CRDS, crd(turn, 20)), pause)
                   for turn, pause in enumerate(pauses)]
        probed = [delay_until_exit(scene, [crd_name(0), "-n", f"n{turn}"],
                                   lambda: scene.request("POST", "/api/v1/namespaces",
                                                         {"metadata": {"name": f"n{turn}"}}), pause)
                  for turn, pause in enumerate(pauses)]
    for how, delays in ("watched", watched), ("probed", probed):
        print(f"| crdwait, from ready to exit, {how} | {seconds(statistics.median(delays))}, "
              f"at most {seconds(max(delays))} |" + " |" * 9, flush=True)


def drain(directory, scaled):
    """safedrain empties node-1 onto node-2, and kubectl then drains the same pods back."""
    count = scaled(110)

    def cordon(node, closed):
        scene.request("PATCH", f"/api/v1/nodes/{node}", {"spec": {"unschedulable": closed}})

    with Scene(directory, "--nodes", "2") as scene:
        cordon("node-2", True)
        scene.create_all(f"{APPS}/deployments", (workload(f"app{n}", 1) for n in range(count)))
        wait_until(lambda: all(item["status"].get("availableReplicas")
                               for item in scene.request("GET", f"{APPS}/deployments")["items"]))
        cordon("node-2", False)
        ours = measure(scene, ["kubectl-safedrain", "node-1"])
        cordon("node-1", False)
        print_row(f"safedrain, {count} pods, until their replacements are ready", ours,
                  measure(scene, ["kubectl", "drain", "node-2"]))


def drain_plan(directory, scaled):
    nodes, pods_each = scaled(500), 30
    room = {"cpu": "8", "memory": "32Gi", "pods": "110"}
    status = {"capacity": room, "allocatable": room,
              "conditions": [{"type": "Ready", "status": "True"}]}

    def pod(number):
        app = number // pods_each
        body = pod_template(f"app{app}")
        body["metadata"].update(name=f"pod{number}", ownerReferences=[{
            "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"app{app}", "uid": owners[app],
            "controller": True}])
        body["spec"]["nodeName"] = f"node-{number % nodes}"
        return body

    with Scene(directory, "--bare") as scene:
        scene.request("POST", f"{CORE}/serviceaccounts", {"metadata": {"name": "default"}})
        for number in range(nodes):
            scene.request("POST", "/api/v1/nodes",
                          {"metadata": {"name": f"node-{number}"}, "status": status})
            scene.request("PATCH", f"/api/v1/nodes/node-{number}", {"spec": {"taints": None}})
        owners = scene.create_all(f"{APPS}/replicasets",
                                  (workload(f"app{n}", pods_each) for n in range(nodes)))
        scene.create_all(f"{CORE}/pods", map(pod, range(nodes * pods_each)))
        compare(scene, f"safedrain `--dry-run`, {nodes} nodes, {nodes * pods_each:,} pods",
                "safedrain", ["node-0", "--dry-run"], ["get", "pods", "-A", "-o", "json"], runs=1)


def impact(directory, scaled):
    count = scaled(20000)
    with Scene(directory, "--bare") as scene:
        scene.create_crds(1)
        scene.create_all(resources_path(0), (resource(0, f"r{n}") for n in range(count)))
        compare(scene, f"crdorphans `impact`, {count:,} resources", "crdorphans",
                ["impact", crd_name(0)], ["get", crd_name(0), "-A", "-o", "json"], runs=1, status=1)


def scan(directory, scaled):
    kinds, each = scaled(300), 167
    with Scene(directory, "--bare") as scene:
        scene.create_crds(kinds)
        for kind in range(kinds):
            scene.create_all(resources_path(kind), (resource(kind, f"r{n}") for n in range(each)))
        compare(scene, f"crdorphans `scan`, {kinds} CRDs, {kinds * each:,} objects", "crdorphans",
                ["scan"], ["get", ",".join(map(crd_name, range(kinds))), "-A"], runs=1)


def manifests(directory, scaled):
    with Scene(directory, "--bare") as scene:
        file = directory / "crds.yaml"
        as_json = "".join(json.dumps(crd(number, 400)) for number in range(scaled(80)))
        file.write_text(subprocess.check_output(
            ["kubectl", "label", "--local", "-f", "-", f"of={GROUP}", "-o", "yaml"],
            input=as_json, text=True, env=scene.environment))
        compare(scene, f"nsaudit, {file.stat().st_size / 1e6:.1f} MB of CRDs", "nsaudit",
                ["-f", str(file), "-n", "shop"], ["label", "--local", "-f", str(file), "a=b"],
                runs=5)


ROWS = {row.__name__.replace("_", "-"): row
        for row in (one_crd, many_crds, reaction, drain, drain_plan, impact, scan, manifests)}
