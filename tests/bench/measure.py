"""Running two commands in turn, and the line that compares them."""

import statistics
import subprocess
import sys
import time
from typing import NamedTuple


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
    print("| Work | Wall | kubectl | Ratio | Through `kubectl NAME` | CPU | kubectl "
          "| Memory | kubectl | Requests | kubectl |\n" + "|---" * 11 + "|", flush=True)


def seconds(value):
    return f"{value * 1000:.0f} ms" if value < 1 else f"{value:.1f} s"


def print_row(work, ours, theirs, through_kubectl=None):
    cells = [work, seconds(ours.wall), seconds(theirs.wall), f"{theirs.wall / ours.wall:.1f}×",
             seconds(through_kubectl.wall) if through_kubectl else "",
             seconds(ours.cpu), seconds(theirs.cpu),
             f"{ours.megabytes:.0f} MB", f"{theirs.megabytes:.0f} MB",
             f"{ours.requests:.0f}", f"{theirs.requests:.0f}"]
    print(f"| {' | '.join(cells)} |", flush=True)


def compare(scene, work, plugin, arguments, kubectl_arguments, runs, status=0):
    """Interleaves RUNS of each, and prints the medians."""
    turns = [(measure(scene, [f"kubectl-{plugin}", *arguments], status),
              measure(scene, ["kubectl", *kubectl_arguments]),
              measure(scene, ["kubectl", plugin, *arguments], status)) for _ in range(runs)]
    print_row(work, *map(median, zip(*turns)))
