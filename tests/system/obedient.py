"""A child that evaluates each message, and sends back the value."""

import ctypes
import os
import subprocess
import sys

from pcc_bench.system.child import receive_file, serve_parent
from pcc_bench.system.files import map_file


def serve(connection):
    def share():
        with receive_file(connection) as file:
            names["memory"] = map_file(file.fileno())

    names = globals() | {"share": share}
    while True:
        connection.send(eval(connection.recv(), names))


def start_helper():
    return subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid


def hold_the_gil():
    os.write(1, b"holding\n")
    if sys.platform == "win32":
        ctypes.PyDLL("kernel32").Sleep(600_000)
    else:
        ctypes.PyDLL(None).sleep(600)


if __name__ == "__main__":
    serve_parent(serve)
