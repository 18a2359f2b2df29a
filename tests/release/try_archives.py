#!/usr/bin/env python3
"""Usage: tests/release/try_archives.py DIST [PLUGIN]...

Runs the archives in DIST that are for this machine, on macOS or Linux. It tries what depends on
the operating system or on how the libraries were built. It needs Python 3.9 and OpenSSL's openssl
program, and no cluster. A release is published only after this has passed on both kinds of Mac.
"""

import hashlib
import json
import os
import platform
import pty
import select
import signal
import ssl
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from small_server import GREETING, SmallServer

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.append(str(CHECKOUT / "tests/cluster"))
import pki  # noqa: E402

VERSION = (CHECKOUT / "VERSION").read_text().strip()
SYSTEM = platform.system().lower()
ARCH = {"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}[platform.machine()]
PATIENCE = 60

FIRST_REQUEST = {
    "crdorphans": [],
    "crdwait": ["--for", "deleted", "widgets.example.com", "--timeout", "0"],
    "nsaudit": ["-n", "shop"],
    "safedrain": ["--check"],
}
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
MANIFEST = """\
apiVersion: v1
kind: ServiceAccount
metadata: {name: operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- kind: ServiceAccount
  name: operator
  namespace: %s # caf\u00e9
"""


def archive_of(plugin):
    return DIST / f"kubectl-{plugin}_v{VERSION}_{SYSTEM}_{ARCH}.tar.gz"


def binary_of(plugin):
    return WORK / f"kubectl-{plugin}"


def list_of(kind, *items):
    return {"kind": f"{kind}List", "metadata": {"resourceVersion": "1"}, "items": items}


def setUpModule():
    for plugin in PLUGINS:
        subprocess.run(["tar", "-xzf", archive_of(plugin), "-C", WORK], check=True)
    for authority in "ca", "other-ca":
        pki.make_authority(WORK / authority)
    pki.issue(WORK / "ca", WORK / "server", "/CN=server", ["127.0.0.1", "api.test"])
    pki.issue(WORK / "ca", WORK / "expired", "/CN=server", ["127.0.0.1"], expired=True)
    pki.issue(WORK / "ca", WORK / "client", "/CN=client")


class Case(unittest.TestCase):
    def setUp(self):
        self.home = Path(tempfile.mkdtemp(dir=WORK))
        self.kubeconfig = self.home / "kubeconfig"
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), "TERM": "xterm",
                            "KUBECONFIG": str(self.kubeconfig)}

    def serve(self, context=None, ca="ca", client=None, user=None):
        """Starts a server, and makes it the current context."""
        server = SmallServer(context or pki.server_context(WORK / "server"))
        self.addCleanup(server.stop)
        cluster = {"server": server.url}
        if ca:
            cluster["certificate-authority"] = f"{WORK / ca}.crt"
        if client:
            user = {"client-certificate": f"{WORK / client}.crt",
                    "client-key": f"{WORK / client}.key"}
        self.kubeconfig.write_text(json.dumps({
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user or {"token": "test"}}],
        }))
        return server

    def start(self, plugin, *arguments, **streams):
        """With the 256 descriptors that macOS gives."""
        if plugin not in PLUGINS:
            self.skipTest(f"{plugin} is not among the plugins")
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.STDOUT, **streams}
        process = subprocess.Popen(
            ["/bin/sh", "-c", 'ulimit -S -n 256 && exec "$@"', "sh", binary_of(plugin), *arguments],
            cwd=self.home, env=self.environment, encoding="utf-8", **streams)
        self.addCleanup(process.kill)
        return process

    def expect(self, code, words, plugin, *arguments, **streams):
        process = self.start(plugin, *arguments, **streams)
        output = process.communicate(timeout=PATIENCE)[0]
        self.assertIn(words, output)
        self.assertEqual(process.returncode, code, output)
        return output

    def ask(self, words, *arguments):
        """The plugins share their client, so one stands for all."""
        return self.expect(2, words, PLUGINS[0], *FIRST_REQUEST[PLUGINS[0]], *arguments)


class Programs(Case):
    def test_archives_have_the_published_checksums(self):
        for archive in map(archive_of, PLUGINS):
            self.assertIn(f"{hashlib.sha256(archive.read_bytes()).hexdigest()}  {archive.name}\n",
                          (DIST / "SHA256SUMS").read_text())

    @unittest.skipUnless((SYSTEM, ARCH) == ("darwin", "arm64"), "only Apple silicon needs one")
    def test_macos_accepts_each_signature(self):
        for plugin in PLUGINS:
            subprocess.run(["codesign", "--verify", "--strict", binary_of(plugin)], check=True)

    def test_each_gives_its_version_help_and_completion(self):
        for plugin in PLUGINS:
            output = self.expect(0, f"kubectl {plugin} {VERSION}\n", plugin, "--version")
            self.assertRegex(output, r"libcurl/\d.* OpenSSL/3.* nghttp2/1.* zlib/1.* libyaml/0")
            self.expect(0, "Examples:", plugin, "--help")
            self.expect(0, "json", plugin, "__complete", "--output", "js")

    def test_a_terminal_gets_colour(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        process = self.start(PLUGINS[0], "--no-such-flag", stdout=terminal)
        self.assertTrue(select.select([screen], [], [], PATIENCE)[0])
        self.assertIn(b"\x1b[", os.read(screen, 4096))
        self.assertEqual(process.wait(PATIENCE), 2)


class Connections(Case):
    def demand_certificate(self, identity="server", ca="ca"):
        context = pki.server_context(WORK / identity)
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(f"{WORK / ca}.crt")
        return context

    def test_each_reads_a_gzipped_reply_over_both_protocols_with_a_client_certificate(self):
        for protocol in "h2", "http/1.1":
            for plugin in PLUGINS:
                with self.subTest(protocol=protocol, plugin=plugin):
                    context = self.demand_certificate()
                    context.set_alpn_protocols([protocol])
                    server = self.serve(context, client="client")
                    self.expect(2, GREETING, plugin, *FIRST_REQUEST[plugin])
                    self.assertEqual(server.protocols, {protocol})

    def test_the_keys_curves_and_ciphers_that_api_servers_use(self):
        for key in "rsa:2048", "ed25519":
            pki.openssl("req", "-x509", "-newkey", key, "-nodes", "-subj", "/CN=server",
                        "-addext", "subjectAltName=IP:127.0.0.1",
                        "-keyout", f"{WORK / key}.key", "-out", f"{WORK / key}.crt")
        for identity, ca, curve, tls_1_2_cipher in [
            ("server", "ca", "prime256v1", "ECDHE-ECDSA-AES128-GCM-SHA256"),
            ("server", "ca", "prime256v1", "ECDHE-ECDSA-CHACHA20-POLY1305"),
            ("rsa:2048", "rsa:2048", "secp384r1", "ECDHE-RSA-AES256-GCM-SHA384"),
            ("rsa:2048", "rsa:2048", "secp521r1", None),
            ("ed25519", "ed25519", None, None),
        ]:
            with self.subTest(identity=identity, curve=curve, cipher=tls_1_2_cipher):
                context = self.demand_certificate(identity, ca)
                if curve:
                    context.set_ecdh_curve(curve)
                if tls_1_2_cipher:
                    context.maximum_version = ssl.TLSVersion.TLSv1_2
                    context.set_ciphers(tls_1_2_cipher)
                self.serve(context, ca=ca, client=identity)
                self.ask(GREETING)

    def test_a_bad_certificate_is_refused(self):
        self.serve(ca="other-ca")
        self.ask("unable to get local issuer")
        self.serve(pki.server_context(WORK / "expired"))
        self.ask("certificate has expired")
        self.serve()
        self.ask("no alternative certificate subject name", "--tls-server-name", "other.test")
        self.ask(GREETING, "--tls-server-name", "api.test")

    def test_without_a_ca_the_error_names_the_setting_that_helps(self):
        self.serve(ca=None)
        self.assertIn("SSL_CERT_FILE", self.ask("unable to get local issuer"))
        self.environment["SSL_CERT_FILE"] = str(WORK / "ca.crt")
        self.ask(GREETING)

    @unittest.skipUnless(SYSTEM == "darwin", "empty-root.bats tries the bundles of Linux")
    def test_macos_has_its_cas_where_the_plugins_look(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations("/etc/ssl/cert.pem")
        self.assertGreater(len(context.get_ca_certs()), 50)

    def test_a_credential_plugin_runs_with_enough_descriptors(self):
        version = "client.authentication.k8s.io/v1"
        credential = json.dumps({
            "apiVersion": version, "kind": "ExecCredential",
            "status": {"token": "limit-%s", "expirationTimestamp": "2999-01-01T00:00:00Z"}})
        server = self.serve(user={"exec": {
            "apiVersion": version, "interactiveMode": "Never", "command": "sh",
            "args": ["-c", 'printf "$0" "$(ulimit -n)"', credential]}})
        self.ask(GREETING)
        self.assertEqual(server.authorization, "Bearer limit-1024")


class Waiting(Case):
    WAIT = ["crdwait", "--for", "deleted", "widgets.example.com"]

    def test_a_wait_ends_when_its_condition_holds(self):
        self.serve().replies = {
            CRDS: list_of("CustomResourceDefinition"),
            "/api": {"kind": "APIVersions", "versions": []},
            "/apis": {"kind": "APIGroupList", "groups": []},
        }
        self.expect(0, "widgets.example.com", *self.WAIT, "--timeout", "0")

    def test_a_wait_ends_at_its_timeout(self):
        self.serve().is_silent = True
        self.expect(2, "raise --timeout", *self.WAIT, "--timeout", "1s")

    def test_a_signal_ends_a_wait_with_its_report(self):
        for number in signal.SIGINT, signal.SIGTERM:
            server = self.serve()
            server.is_silent = True
            process = self.start(*self.WAIT, "-o", "json", stderr=subprocess.DEVNULL)
            self.assertTrue(server.was_asked.wait(PATIENCE))
            process.send_signal(number)
            report = json.loads(process.communicate(timeout=PATIENCE)[0])
            self.assertIn("interrupted", [finding["code"] for finding in report["findings"]])
            self.assertEqual(process.returncode, 128 + number)


class Files(Case):
    def setUp(self):
        super().setUp()
        self.manifest = self.home / "deploy" / "Install.yaml"
        self.manifest.parent.mkdir()
        self.manifest.write_text(MANIFEST % "default", encoding="utf-8")

    def test_a_manifest_is_read_from_a_directory_a_glob_and_stdin(self):
        for path in "deploy", "dep*/*.yaml", "-", "/dev/stdin":
            with self.subTest(path=path), self.manifest.open() as stdin:
                self.expect(1, "wrong-namespace", "nsaudit", "-n", "shop", "-f", path, stdin=stdin)

    def test_a_file_that_is_named_twice_is_read_once(self):
        other_case = self.manifest.with_name("install.yaml")
        if not other_case.exists():
            other_case.symlink_to(self.manifest)
        self.expect(1, "Checked 2 objects", "nsaudit", "-n", "shop", "-f", self.manifest,
                    "-f", other_case)

    def test_a_fix_goes_through_a_link_and_keeps_the_mode(self):
        self.manifest.chmod(0o640)
        (self.home / "link.yaml").symlink_to(self.manifest)
        self.expect(0, "fixed", "nsaudit", "-n", "shop", "-f", "link.yaml", "--fix", "--in-place")
        self.assertEqual(self.manifest.read_text(encoding="utf-8"), MANIFEST % "shop")
        self.assertEqual(self.manifest.stat().st_mode & 0o777, 0o640)
        self.assertEqual(list(self.manifest.parent.iterdir()), [self.manifest])


class Backups(Case):
    GROUP = {"groupVersion": "example.com/v1", "version": "v1"}
    CRD = {
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com", "uid": "crd", "resourceVersion": "1"},
        "spec": {"group": "example.com", "scope": "Cluster",
                 "names": {"plural": "widgets", "kind": "Widget"},
                 "versions": [{"name": "v1", "served": True, "storage": True}]},
        "status": {"conditions": [{"type": "Established", "status": "True"}]},
    }
    WIDGET = {"apiVersion": "example.com/v1", "kind": "Widget", "spec": {"colour": "mauve"},
              "metadata": {"name": "first", "uid": "widget", "resourceVersion": "1"}}

    def test_a_backup_is_private_and_replaces_no_file(self):
        self.serve().replies = {
            "/api": {"kind": "APIVersions", "versions": []},
            "/apis": {"kind": "APIGroupList", "groups": [
                {"name": "example.com", "versions": [self.GROUP], "preferredVersion": self.GROUP}]},
            "/apis/example.com/v1": {"kind": "APIResourceList", **self.GROUP, "resources": [
                {"name": "widgets", "kind": "Widget", "verbs": ["get", "list", "delete"]}]},
            "/api/v1/namespaces/kube-system": {"kind": "Namespace", "metadata": {"uid": "cluster"}},
            "/api/v1/persistentvolumeclaims": list_of("PersistentVolumeClaim"),
            "/api/v1/persistentvolumes": list_of("PersistentVolume"),
            CRDS: list_of("CustomResourceDefinition", self.CRD),
            f"{CRDS}/widgets.example.com": self.CRD,
            "/apis/example.com/v1/widgets": list_of("Widget", self.WIDGET),
        }
        file = self.home / "backup.json"
        command = ["crdorphans", "backup", "--all", "--file", file]
        self.expect(0, "backup.json", *command)
        saved = file.read_text()
        self.assertIn("mauve", json.dumps(json.loads(saved)))
        self.assertEqual(file.stat().st_mode & 0o777, 0o600)
        self.expect(2, "exists", *command)
        self.assertEqual(file.read_text(), saved)
        self.assertEqual(sorted(self.home.iterdir()), [file, self.kubeconfig])


if __name__ == "__main__":
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(__doc__)
    DIST = Path(sys.argv[1]).resolve()
    PLUGINS = sys.argv[2:] or sorted(FIRST_REQUEST)
    with tempfile.TemporaryDirectory() as directory:
        WORK = Path(directory)
        unittest.main(argv=sys.argv[:1], verbosity=2)
