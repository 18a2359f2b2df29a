"""What a test cluster is made of: its addresses, credentials, files and command lines."""

import base64
import json
import random
import secrets
import shlex
import socket
import sys
from pathlib import Path

import pki

HERE = Path(__file__).resolve().parent

# Below the range from which Linux picks clients' ports, so nobody takes the API server's port
# while it restarts.
FIRST_PORT = 21000
PORTS = ("apiserver", "etcd", "etcd-peer", "webhook-control", "plain-http")
SLOTS = range(16, 250)
WEBHOOK_PORT = 29443

UNAUDITED_USERS = ("system:kube-controller-manager", "system:kube-scheduler", "test-kubelet",
                   "test-setup")
ROLELESS_USERS = ("alice", "bob", "carol")

KUBECONFIG = """\
apiVersion: v1
kind: Config
current-context: test
clusters:
- name: test
  cluster:
    server: {server}
    certificate-authority-data: {ca}
contexts:
- name: test
  context:
    cluster: test
    user: test
    namespace: default
users:
- name: test
  user:
    {credentials}
"""


def claim_slot():
    """Returns a number that no other cluster here has, its ports, and the socket that holds it.

    The kernel frees an abstract socket with its process, so no stale lock is ever left.
    """
    for slot in random.sample(SLOTS, len(SLOTS)):
        ports = {name: FIRST_PORT + slot * len(PORTS) + i for i, name in enumerate(PORTS)}
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0kubectl-plugin-tests-{slot}")
            for port in ports.values():
                socket.create_server(("127.0.0.1", port)).close()
            return slot, ports, claim
        except OSError:
            claim.close()
    raise RuntimeError("no free loopback ports")


class Layout:
    def __init__(self, directory, apiserver_flags=(), address=None):
        """ADDRESS is where real nodes reach the API server, in a network of their own."""
        self.directory = directory
        self.pki = directory / "pki"
        slot, self.ports, self._claim = claim_slot()
        self.service_range = f"127.{slot}.0.0/16"
        self.server_names = ["127.0.0.1", "::1", "localhost", "kubernetes.default.svc"]
        self.network_flags = ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
                              "--endpoint-reconciler-type=none"]
        # The node lifecycle controller would evict pods from nodes that send no heartbeat.
        self.controllers = "*,-nodelifecycle"
        if address:
            self._serve_real_nodes(address)
        self.apiserver_flags = apiserver_flags
        self.server = f"https://127.0.0.1:{self.ports['apiserver']}"
        self.tokens = {user: secrets.token_hex(16)
                       for user in ("admin", *UNAUDITED_USERS, *ROLELESS_USERS)}

    def _serve_real_nodes(self, address):
        # This fails outside that network, where the API server must keep to loopback.
        socket.create_server((address, 0)).close()
        self.service_range = "10.201.0.0/16"
        self.server_names += [address, "10.201.0.1"]
        self.network_flags = ["--bind-address=0.0.0.0", f"--advertise-address={address}",
                              "--kubelet-preferred-address-types=InternalIP"]
        self.controllers = "*"

    def write_files(self):
        for name in ("pki", "logs", "users", "webhooks"):
            (self.directory / name).mkdir(mode=0o700)
        self._write_credentials()
        (self.directory / "audit-policy.json").write_text(json.dumps({
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["ResponseStarted"],
            "rules": [{"level": "None", "users": ["system:apiserver", *UNAUDITED_USERS]},
                      {"level": "Metadata"}],
        }))
        self._write_environment()

    def _write_credentials(self):
        authority = self.pki / "ca"
        pki.make_authority(authority)
        pki.issue(authority, self.pki / "server", "/CN=kube-apiserver", self.server_names)
        pki.issue(authority, self.pki / "admin", "/CN=admin/O=system:masters")
        pki.make_key(self.pki / "accounts.key")
        with open(self.pki / "tokens.csv", "w") as table:
            for user, token in self.tokens.items():
                group = "testers" if user in ROLELESS_USERS else "system:masters"
                print(token, user, user, group, sep=",", file=table)
                (self.directory / f"users/{user}.token").write_text(token)
                self._write_kubeconfig(f"users/{user}.kubeconfig", f"token: {token}")
        self._write_kubeconfig("kubeconfig",
                               f"client-certificate-data: {self._encoded('admin.crt')}\n"
                               f"    client-key-data: {self._encoded('admin.key')}")

    def _encoded(self, name):
        return base64.b64encode((self.pki / name).read_bytes()).decode()

    def _write_kubeconfig(self, name, credentials):
        path = self.directory / name
        path.touch(mode=0o600)
        path.write_text(KUBECONFIG.format(server=self.server, ca=self._encoded("ca.crt"),
                                          credentials=credentials))

    def _write_environment(self):
        variables = {
            "CLUSTER_DIR": self.directory,
            "CLUSTER_SERVER": self.server,
            "CLUSTER_CA": self.pki / "ca.crt",
            "CLUSTER_CA_BUNDLE": self._encoded("ca.crt"),
            "CLUSTER_ADMIN_TOKEN": self.tokens["admin"],
            "CLUSTER_SETUP_TOKEN": self.tokens["test-setup"],
            "CLUSTER_SERVICE_RANGE": self.service_range,
            "CLUSTER_HTTP_PORT": self.ports["plain-http"],
            "WEBHOOK_CONTROL_PORT": self.ports["webhook-control"],
            "WEBHOOK_PORT": WEBHOOK_PORT,
            "KUBECONFIG": self.directory / "kubeconfig",
            "KUBECACHEDIR": self.directory / "kubectl-cache",
            "KUBERC": "off",
            "HELM_CACHE_HOME": self.directory / "helm/cache",
            "HELM_CONFIG_HOME": self.directory / "helm/config",
            "HELM_DATA_HOME": self.directory / "helm/data",
        }
        (self.directory / "env").write_text("".join([
            "# These would send Helm to another cluster, or to the user's own files.\n",
            "unset HELM_KUBEAPISERVER HELM_KUBECONTEXT HELM_KUBETOKEN HELM_KUBECAFILE\n",
            "unset HELM_KUBEASUSER HELM_KUBEASGROUPS HELM_KUBETLS_SERVER_NAME HELM_NAMESPACE\n",
            "unset HELM_DRIVER HELM_PLUGINS HELM_REGISTRY_CONFIG HELM_REPOSITORY_CACHE\n",
            "unset HELM_REPOSITORY_CONFIG HELM_CONTENT_CACHE\n",
            *(f"export {name}={shlex.quote(str(value))}\n" for name, value in variables.items()),
            f"export PATH={shlex.quote(str(self.directory / 'bin'))}:\"$PATH\"\n",
        ]))

    def command(self, name):
        """The command line of a process. It runs in the cluster's directory."""
        etcd = f"http://127.0.0.1:{self.ports['etcd']}"
        peer = f"http://127.0.0.1:{self.ports['etcd-peer']}"
        controller = ["--secure-port=0", "--leader-elect=false", "--kube-api-qps=2000",
                      "--kube-api-burst=4000", f"--kubeconfig=users/system:{name}.kubeconfig"]
        return {
            "etcd": [
                "bin/etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--logger=zap",
                "--log-level=warn", "--heartbeat-interval=20", "--election-timeout=200",
                f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}",
                f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}",
                f"--initial-cluster=default={peer}",
            ],
            "kube-apiserver": [
                "bin/kube-apiserver", f"--etcd-servers={etcd}",
                *self.network_flags, f"--secure-port={self.ports['apiserver']}",
                f"--service-cluster-ip-range={self.service_range}",
                "--tls-cert-file=pki/server.crt", "--tls-private-key-file=pki/server.key",
                "--client-ca-file=pki/ca.crt", "--token-auth-file=pki/tokens.csv",
                "--authorization-mode=RBAC", "--allow-privileged",
                "--service-account-issuer=https://kubernetes.default.svc",
                "--service-account-key-file=pki/accounts.key",
                "--service-account-signing-key-file=pki/accounts.key",
                "--audit-policy-file=audit-policy.json", "--audit-log-path=audit.log",
                "--audit-log-maxsize=100000", *self.apiserver_flags,
            ],
            "kube-controller-manager": [
                "bin/kube-controller-manager", *controller, f"--controllers={self.controllers}",
                "--root-ca-file=pki/ca.crt", "--service-account-private-key-file=pki/accounts.key",
                "--flex-volume-plugin-dir=volume-plugins",
            ],
            "kube-scheduler": ["bin/kube-scheduler", *controller],
            # Its own token is worthless, so a caller must still bring one.
            "plain-http": ["bin/kubectl", "proxy", f"--port={self.ports['plain-http']}",
                           f"--server={self.server}", "--certificate-authority=pki/ca.crt",
                           "--token=none", "--kubeconfig=/dev/null"],
            "kubelet": [sys.executable, "-B", HERE / "kubelet.py", str(self.ports["apiserver"]),
                        "pki/ca.crt", "users/test-kubelet.token"],
            "webhook": [sys.executable, "-B", HERE / "webhook.py",
                        str(self.ports["webhook-control"]), self.pki / "ca",
                        self.directory / "webhooks"],
        }[name]
