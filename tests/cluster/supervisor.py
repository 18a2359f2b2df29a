"""The process that owns a test cluster's processes, and never leaves one behind.

It ends them when told to, when its owner ends, or when the cluster's directory is removed. If it
is killed itself, the kernel ends them.
"""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from apiclient import CONNECTION_ERRORS, ApiError, Client

CONTROL_SOCKET = "control"
START_SECONDS = 300
PR_SET_PDEATHSIG = 1
NODE_CAPACITY = {"cpu": "64", "memory": "256Gi", "pods": "1000"}


class Owner:
    """A process, told from a later one with the same id by its start time."""

    def __init__(self, pid):
        self.pid = pid
        self.start_time = self._read_start_time()

    def is_alive(self):
        return self.start_time is not None and self._read_start_time() == self.start_time

    def _read_start_time(self):
        try:
            fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            return None
        return None if fields[0] == "Z" else fields[19]


def die_with_parent():
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Supervisor:
    def __init__(self, layout, owners):
        self.directory = layout.directory
        self.owners = owners
        self.processes = {}
        self.layout = layout
        self.control = socket.socket(socket.AF_UNIX)

    def bring_up(self, bare, nodes, has_real_nodes):
        self.layout.write_files()
        self.control.bind(CONTROL_SOCKET)
        self.control.listen()
        for name in ("etcd", "webhook", "plain-http"):
            self.start(name)
        self.wait_for_port("etcd")
        self.start_apiserver()
        self.wait_for_port("webhook-control")
        self.wait_for_port("plain-http")
        self.wait_for_api("/api/v1/namespaces/default")
        if bare:
            return
        for name in ("kube-controller-manager", "kube-scheduler"):
            self.start(name)
        if not has_real_nodes:
            self.simulate_nodes(nodes)
        self.wait_for_api("/api/v1/namespaces/default/serviceaccounts/default")

    def simulate_nodes(self, nodes):
        self.start("kubelet")
        for number in range(1, nodes + 1):
            self.client().request("POST", "/api/v1/nodes", {
                "metadata": {"name": f"node-{number}", "labels": {"pool": "shared"}},
                "status": {"capacity": NODE_CAPACITY},
            })
        self.wait_until("the nodes", lambda: b"node.kubernetes.io/not-ready"
                        not in self.client().request("GET", "/api/v1/nodes"))

    def serve(self):
        """Takes one-word commands until the cluster should end. An empty reply means done."""
        commands = {
            "stop-apiserver": [self.stop_apiserver],
            "start-apiserver": [self.start_apiserver],
            "restart-apiserver": [self.stop_apiserver, self.start_apiserver],
            "down": [self.take_down, sys.exit],
        }
        self.control.settimeout(0.25)
        while self.is_wanted():
            try:
                caller, _ = self.control.accept()
            except socket.timeout:
                continue
            with caller:
                try:
                    for step in commands.get(caller.recv(100).decode(), []):
                        step()
                except RuntimeError as error:
                    caller.sendall(str(error).encode())

    def take_down(self):
        for name in list(self.processes):
            self.stop(name)
        self.control.close()

    def is_wanted(self):
        return (all(owner.is_alive() for owner in self.owners)
                and os.path.exists(self.directory / CONTROL_SOCKET))

    def start_apiserver(self):
        if "kube-apiserver" not in self.processes:
            self.start("kube-apiserver")
        self.wait_for_api("/readyz")

    def stop_apiserver(self):
        self.stop("kube-apiserver")

    def start(self, name):
        # A bare environment keeps out the user's proxies, kubeconfig and ETCD_* settings.
        environment = {"PATH": os.environ["PATH"], "HOME": self.directory, "GOGC": "400"}
        if os.uname().machine == "aarch64":
            environment["ETCD_UNSUPPORTED_ARCH"] = "arm64"
        with open(f"logs/{name}.log", "a") as log:
            self.processes[name] = subprocess.Popen(
                self.layout.command(name), env=environment, stdout=log, stderr=log,
                preexec_fn=die_with_parent)

    def stop(self, name):
        if process := self.processes.pop(name, None):
            process.kill()
            process.wait()

    def client(self):
        return Client(self.layout.ports["apiserver"], "pki/ca.crt",
                      self.layout.tokens["test-setup"], timeout=10)

    def wait_for_api(self, path):
        client = self.client()
        self.wait_until(path, lambda: client.request("GET", path))

    def wait_for_port(self, name):
        def accepts():
            with socket.create_connection(("127.0.0.1", self.layout.ports[name])):
                return True

        self.wait_until(name, accepts)

    def wait_until(self, subject, holds):
        deadline = time.monotonic() + START_SECONDS
        problem = "not ready"
        while time.monotonic() < deadline:
            self.check_processes()
            try:
                if holds():
                    return
            except (ApiError, *CONNECTION_ERRORS) as error:
                problem = error
            time.sleep(0.1)
        raise RuntimeError(f"waited {START_SECONDS} s for {subject}: {problem}")

    def check_processes(self):
        if not self.is_wanted():
            raise RuntimeError("its owner or its directory is gone")
        for name, process in self.processes.items():
            if process.poll() is not None:
                last_lines = Path(f"logs/{name}.log").read_text(errors="replace").splitlines()[-10:]
                raise RuntimeError("\n".join([f"{name} exited {process.returncode}:", *last_lines]))
