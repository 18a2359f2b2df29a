#!/usr/bin/env python3
"""Usage: signature.py MACH_O_FILE

Checks an ad-hoc code signature, without which Apple silicon kills a program at its start.
The layout is that of xnu's osfmk/kern/cs_blobs.h.
"""

import hashlib
import struct
import sys
from pathlib import Path

HEADER_BYTES, LC_CODE_SIGNATURE = 32, 0x1D
EMBEDDED_SIGNATURE, CODE_DIRECTORY = 0xFADE0CC0, 0xFADE0C02
AD_HOC, SHA256 = 0x2, 2


def require(condition, complaint):
    if not condition:
        sys.exit(f"signature: {complaint}")


def find_signature(binary):
    """Returns its offset."""
    at = HEADER_BYTES
    for _ in range(struct.unpack_from("<I", binary, 16)[0]):
        command, length, offset, size = struct.unpack_from("<4I", binary, at)
        if command == LC_CODE_SIGNATURE:
            require(offset + size == len(binary), "it is not at the end of the file")
            return offset
        at += length
    sys.exit("signature: there is none")


def check(binary):
    start = find_signature(binary)
    magic, _, _, _, first_blob = struct.unpack_from(">5I", binary, start)
    require(magic == EMBEDDED_SIGNATURE, "it is not an embedded signature")
    directory = binary[start + first_blob:]
    (magic, _, _, flags, hashes_at, _, _, page_count, signed_bytes,
     hash_bytes, hash_type, _, page_bits) = struct.unpack_from(">9I4B", directory)
    require(magic == CODE_DIRECTORY, "it does not start with a code directory")
    require(flags & AD_HOC, "it is not ad hoc")
    require(hash_type == SHA256, "it does not use SHA-256")
    require(signed_bytes == start, "it does not cover all that comes before it")
    code, page_bytes = binary[:start], 1 << page_bits
    hashes = b"".join(hashlib.sha256(code[at:at + page_bytes]).digest()
                      for at in range(0, start, page_bytes))
    require(directory[hashes_at:hashes_at + page_count * hash_bytes] == hashes,
            "a page does not match its hash")


if __name__ == "__main__":
    check(Path(sys.argv[1]).read_bytes())
