"""What is measured. Each row takes a scratch directory and a function that scales its sizes."""

import json
import statistics
import subprocess
import time

from backups import backup
from growth import growth
from installs import install
from measure import compare, measure, print_row, seconds
from plans import drain_plan, full_check, large_check, pool_plan
from recorder import record, replay_command
from repositories import repository
from scene import (APPS, CORE, CRDS, GROUP, Scene, crd, crd_name, resource,
                   resources_path, wait_until, workload)
from upgrades import upgrade

ESTABLISHED = ["wait", "--for", "condition=established", "--timeout", "10m"]


def compare_near_and_far(scene, work, *arguments, **options):
    compare(scene, work, *arguments, **options)
    with scene.latency(0.05):
        compare(scene, f"{work}, 50 ms away", *arguments, **options)


def one_crd(directory, scaled):
    with Scene(directory, "--bare") as scene:
        scene.create_crds(1)
        compare_near_and_far(scene, "crdwait, one ready CRD", ["crdwait", crd_name(0)],
                             [*ESTABLISHED, f"crd/{crd_name(0)}"], runs=11)


def many_crds(directory, scaled):
    """A server sets a type up at its first request, and again after a restart."""
    names = [crd_name(number) for number in range(scaled(300))]
    work = f"crdwait, {len(names)} CRDs"
    with Scene(directory, "--bare") as scene:
        scene.create_crds(len(names))
        theirs = measure(scene, ["kubectl", *ESTABLISHED, "crd", *names])
        first = measure(scene, ["kubectl-crdwait", *names])
        replay = record(scene, ["kubectl-crdwait", *names])
        compare_near_and_far(scene, f"{work} again", ["crdwait", *names], [], runs=3, floor=replay,
                             theirs=theirs)
        scene.restart_apiserver()
        wait_until(lambda: scene.served_types() == len(names))
        print_row(f"{work}, first use", first, theirs, measure(scene, replay).wall)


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
              f"at most {seconds(max(delays))} |" + " |" * 8, flush=True)


def evict_all(scene, destination):
    """The floor of a drain: every eviction at once, and the cluster's own time to recover."""
    def evicting(name):
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        return [{"method": "POST", "path": f"{CORE}/pods/{name}/eviction", "status": 201,
                 "contentType": "application/json", "body": json.dumps(body)}]

    def count(selector):
        return len(scene.request("GET", f"{CORE}/pods?fieldSelector={selector}")["items"])

    names = [pod["metadata"]["name"] for pod in scene.request("GET", f"{CORE}/pods")["items"]]
    started = time.monotonic()
    measure(scene, replay_command(scene, list(map(evicting, names))))
    wait_until(lambda: count(f"spec.nodeName={destination},status.phase=Running") == len(names))
    return time.monotonic() - started


def drain(directory, scaled):
    """The same pods go back and forth between two nodes."""
    count = scaled(110)

    def open_only(*nodes):
        wait_until(lambda: all(item["status"].get("availableReplicas")
                               for item in scene.request("GET", f"{APPS}/deployments")["items"]))
        for node in "node-1", "node-2":
            scene.request("PATCH", f"/api/v1/nodes/{node}",
                          {"spec": {"unschedulable": node not in nodes}})

    with Scene(directory, "--nodes", "2") as scene:
        open_only("node-1")
        scene.create_all(f"{APPS}/deployments", (workload(f"app{n}", 1) for n in range(count)))
        open_only("node-1", "node-2")
        ours = measure(scene, ["kubectl-safedrain", "node-1"])
        open_only("node-1")
        floor = evict_all(scene, "node-1")
        open_only("node-1", "node-2")
        print_row(f"safedrain, {count} pods, until their replacements are ready", ours,
                  measure(scene, ["kubectl", "drain", "node-1"]), floor)


def impact(directory, scaled):
    count = scaled(20000)
    with Scene(directory, "--bare") as scene:
        scene.create_crds(1)
        scene.create_all(resources_path(0), (resource(0, f"r{n}") for n in range(count)))
        compare(scene, f"crdorphans `impact`, {count:,} resources",
                ["crdorphans", "impact", crd_name(0)], ["get", crd_name(0), "-A", "-o", "json"],
                runs=3, status=1)


def scan(directory, scaled):
    kinds, each = scaled(300), 167

    def held(kind, name):
        """A finalizer makes the scan look for each type's operator."""
        body = resource(kind, name)
        body["metadata"]["finalizers"] = [f"{GROUP}/cleanup"]
        return body

    with Scene(directory, "--bare") as scene:
        scene.create_crds(kinds)
        for kind in range(kinds):
            scene.create_all(resources_path(kind), (held(kind, f"r{n}") for n in range(each)))
        compare_near_and_far(scene, f"crdorphans `scan`, {kinds} CRDs, {kinds * each:,} objects",
                             ["crdorphans", "scan"],
                             ["get", ",".join(map(crd_name, range(kinds))), "-A"], runs=1)


def manifests(directory, scaled):
    with Scene(directory, "--bare") as scene:
        file = directory / "crds.yaml"
        as_json = "".join(json.dumps(crd(number, 400)) for number in range(scaled(80)))
        file.write_text(subprocess.check_output(
            ["kubectl", "label", "--local", "-f", "-", f"of={GROUP}", "-o", "yaml"],
            input=as_json, text=True, env=scene.environment))
        compare(scene, f"nsaudit, {file.stat().st_size / 1e6:.1f} MB of CRDs",
                ["nsaudit", "-f", str(file), "-n", "shop"],
                ["label", "--local", "-f", str(file), "a=b"], runs=5,
                floor=["yaml_events", str(file)])


ROWS = {row.__name__.replace("_", "-"): row
        for row in (one_crd, many_crds, reaction, install, drain, drain_plan, pool_plan,
                    large_check, full_check, impact, upgrade, backup, scan,
                    manifests, repository, growth)}
