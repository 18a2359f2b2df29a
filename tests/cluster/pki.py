#!/usr/bin/env python3
"""Certificates of the test cluster. The keys are EC because those take no time to make."""

import argparse
import ipaddress
import secrets
import ssl
import subprocess
import tempfile
import time
from pathlib import Path

DAY = 24 * 3600
NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]

# Only `openssl ca` takes dates in the past in every version of OpenSSL, and it needs all this.
CONFIG = """
[req]
distinguished_name = anything
[anything]
[ca]
default_ca = signing
[signing]
database = index
serial = serial
new_certs_dir = .
default_md = sha256
policy = anything
[authority]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
[leaf]
extendedKeyUsage = serverAuth, clientAuth
authorityKeyIdentifier = keyid
"""


def openssl(*arguments, cwd=None):
    result = subprocess.run(["openssl", *arguments], cwd=cwd, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"openssl {arguments[0]} failed: {result.stderr}")


def make_key(path):
    openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", path)


def make_authority(prefix):
    """Writes a self-signed PREFIX.crt and PREFIX.key."""
    _sign(prefix, f"/CN=test CA {secrets.token_hex(4)}", CONFIG, days=(-2, 365),
          signer=["-selfsign", "-keyfile", f"{prefix}.key", "-extensions", "authority"])


def issue(authority, prefix, subject, names=(), expired=False):
    """Writes PREFIX.crt and PREFIX.key, for a client or for a server with these names."""
    config = CONFIG
    if names:
        config += "subjectAltName = " + ", ".join(map(_alternative_name, names))
    _sign(prefix, subject, config, days=(-2, -1 if expired else 365),
          signer=["-cert", f"{authority}.crt", "-keyfile", f"{authority}.key",
                  "-extensions", "leaf"])


def server_context(prefix):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(f"{prefix}.crt", f"{prefix}.key")
    return context


def _alternative_name(name):
    try:
        return f"IP:{ipaddress.ip_address(name)}"
    except ValueError:
        return f"DNS:{name}"


def _sign(prefix, subject, config, days, signer):
    start, end = (time.strftime("%y%m%d%H%M%SZ", time.gmtime(time.time() + offset * DAY))
                  for offset in days)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "config").write_text(config + "\n")
        Path(scratch, "serial").write_text(f"1{secrets.randbits(60):015x}\n")
        Path(scratch, "index").touch()
        openssl("req", "-new", "-config", "config", *NEW_KEY, "-subj", subject,
                "-keyout", f"{prefix}.key", "-out", "request", cwd=scratch)
        openssl("ca", "-batch", "-notext", "-preserveDN", "-config", "config", *signer,
                "-startdate", start, "-enddate", end, "-in", "request", "-out", f"{prefix}.crt",
                cwd=scratch)


def main():
    def absolute(path):
        return Path(path).absolute()

    parser = argparse.ArgumentParser(description="Writes PREFIX.crt and PREFIX.key.")
    parser.add_argument("prefix", type=absolute)
    parser.add_argument("--ca", type=absolute, help="the signer's prefix; without it, make a CA")
    parser.add_argument("--subject", default="/CN=test", help="such as /CN=user/O=group")
    parser.add_argument("--name", action="append", default=[], help="a server's name or address")
    parser.add_argument("--expired", action="store_true")
    options = parser.parse_args()
    if options.ca:
        issue(options.ca, options.prefix, options.subject, options.name, options.expired)
    else:
        make_authority(options.prefix)


if __name__ == "__main__":
    main()
