#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""replay SOCKET FILE SECONDS: send a file of requests to a server, once or for that long."""
import socket
import sys
import threading
import time


def connect(path: str) -> socket.socket:
    deadline = time.monotonic() + 60
    while True:
        client = socket.socket(socket.AF_UNIX)
        if not client.connect_ex(path):
            return client
        client.close()
        if time.monotonic() > deadline:
            sys.exit(f"replay: no server at {path}")
        time.sleep(0.02)


def replay(path: str, requests: bytes) -> None:
    with connect(path) as client:
        sender = threading.Thread(target=client.sendall, args=(requests,))
        sender.start()
        answers = bytearray(1 << 20)
        while client.recv_into(answers):
            pass
        sender.join()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with open(sys.argv[2], "rb") as file:
        data = file.read() + b"quit\r\n"
    end = time.monotonic() + float(sys.argv[3])
    replay(sys.argv[1], data)
    while time.monotonic() < end:
        replay(sys.argv[1], data)
