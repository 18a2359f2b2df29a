"""Running two commands in turn, and the line that compares them."""

import statistics
import subprocess
import sys
import time
from typing import NamedTuple

from recorder import record

# kubectl is not run again once it has taken this long.
KUBECTL_SECONDS = 10


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    requests: int


def measure(scene, command, expected_status=0):
    """GNU time reports the memory, since a child of ours would start with our own peak."""
    report = scene.directory / "time"
    before = scene.requests_so_far()
    started = time.monotonic()
    done = subprocess.run(["time", "-o", report, "-f", "%U %S %M", *command], text=True,
                          env=scene.environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    wall = time.monotonic() - started
    if done.returncode != expected_status:
        sys.exit(f"bench: {' '.join(command[:6])} exited {done.returncode}\n{done.stderr[-2000:]}")
    user, system, kilobytes = map(float, report.read_text().split()[-3:])
    return Cost(wall, user + system, kilobytes / 1024, scene.requests_so_far() - before)


def median(costs):
    return Cost(*map(statistics.median, zip(*costs)))


def print_heading():
    print("| Work | Wall | kubectl | Ratio | Floor | Over floor | As `kubectl NAME` "
          "| CPU, ours / kubectl | MB | Requests |\n" + "|---" * 10 + "|", flush=True)


def seconds(value):
    return f"{value * 1000:.0f} ms" if value < 1 else f"{value:.1f} s"


def print_row(work, ours, theirs, floor, through_kubectl=None):
    """FLOOR is in seconds."""
    cells = [work, seconds(ours.wall), seconds(theirs.wall), f"{theirs.wall / ours.wall:.1f}×",
             seconds(floor), f"{ours.wall / floor:.1f}×",
             seconds(through_kubectl.wall) if through_kubectl else "",
             f"{seconds(ours.cpu)} / {seconds(theirs.cpu)}",
             f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}",
             f"{ours.requests:.0f} / {theirs.requests:.0f}"]
    print(f"| {' | '.join(cells)} |", flush=True)


def compare(scene, work, command, kubectl_arguments, runs, status=0, floor=None, theirs=None):
    """Interleaves RUNS of each, and prints the medians. THEIRS spares running kubectl again.

    COMMAND is a plugin's name and arguments. FLOOR is by default the replay of its requests.
    """
    direct = [f"kubectl-{command[0]}", *command[1:]]
    floor = floor or record(scene, direct)
    ours, lowest, through_kubectl, kubectl = [], [], [], [theirs] if theirs else []
    for _ in range(runs):
        ours.append(measure(scene, direct, status))
        lowest.append(measure(scene, floor))
        through_kubectl.append(measure(scene, ["kubectl", *command], status))
        if sum(cost.wall for cost in kubectl) < KUBECTL_SECONDS and not theirs:
            kubectl.append(measure(scene, ["kubectl", *kubectl_arguments]))
    print_row(work, median(ours), median(kubectl), median(lowest).wall, median(through_kubectl))
