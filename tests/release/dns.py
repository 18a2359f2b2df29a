#!/usr/bin/env python3
"""Serves DNS on 127.0.0.1:53, where the one NAME is 127.0.0.1. Prints its PID once it listens."""

import os
import socket
import struct
import sys

HEADER_BYTES = 12
TYPE_A = CLASS_IN = 1
FOUND, NO_SUCH_NAME = 0x8180, 0x8183
POINTER_TO_QUESTION = 0xC000 | HEADER_BYTES


def answer(query, name):
    wanted = b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"
    name_end = query.index(0, HEADER_BYTES) + 1
    known = query[HEADER_BYTES:name_end] == wanted
    record = b""
    if known and struct.unpack_from("!H", query, name_end) == (TYPE_A,):
        record = struct.pack("!3HIH4s", POINTER_TO_QUESTION, TYPE_A, CLASS_IN, 60, 4,
                             socket.inet_aton("127.0.0.1"))
    flags = FOUND if known else NO_SUCH_NAME
    header = struct.pack("!2s5H", query[:2], flags, 1, bool(record), 0, 0)
    return header + query[HEADER_BYTES:name_end + 4] + record


def main():
    server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    server.bind(("127.0.0.1", 53))
    if pid := os.fork():
        print(pid)
        return
    os.closerange(0, server.fileno())
    os.closerange(server.fileno() + 1, 1024)
    while True:
        query, client = server.recvfrom(512)
        server.sendto(answer(query, sys.argv[1]), client)


if __name__ == "__main__":
    main()
