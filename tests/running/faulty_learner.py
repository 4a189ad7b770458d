"""A learner that goes wrong on purpose, for as long as the file `armed` exists."""

import contextlib
import ctypes
import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_info


class Faulty(GaussianNB):
    def __init__(self, folder=".", fault=""):
        super().__init__()
        self.folder, self.fault = folder, fault

    def fit(self, X, y):
        if (armed := Path(self.folder, "armed")).exists():
            getattr(self, f"_{self.fault}")(armed)
        return super().fit(X, y)

    def _raise(self, armed):
        raise ArithmeticError("no luck today")

    def _raise_with_odd_text(self, armed):
        raise ValueError("caf\udce9.csv\0 is missing")  # as a name in another encoding is decoded

    def _die(self, armed):
        psutil.Process().kill()

    def _die_once(self, armed):
        try:
            armed.rename(armed.with_name("fired"))
        except FileNotFoundError:
            return
        self._die(armed)

    def _hang(self, armed):
        """In compiled code, where Python handles no signal."""
        armed.with_name("hanging").touch()
        hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)

    def _count_threads(self, armed):
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}

    def _hold_the_gil(self, armed):
        """No thread of this process runs again. It has started a process of its own, too."""
        helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        with armed.with_name("pids").open("a") as pids:
            print(os.getpid(), helper.pid, file=pids)
        armed.with_name("hanging").touch()
        while True:
            if sys.platform == "win32":
                ctypes.PyDLL("kernel32").Sleep(600_000)
            else:
                ctypes.PyDLL(None).sleep(600)

    def _take_a_while(self, armed):
        time.sleep(0.1)

    def _crash(self, armed):
        if sys.platform == "win32":  # ctypes catches a crash there, but not one in another thread
            ctypes.windll.kernel32.CreateThread(None, 0, ctypes.c_void_p(8), None, 0, None)
            time.sleep(600)
        ctypes.string_at(0)

    def _ask_for_too_much_memory(self, armed):
        bytearray(2**60)

    def _kill_parent_once(self, armed):
        with contextlib.suppress(FileNotFoundError):
            armed.rename(armed.with_name("fired"))
            psutil.Process(os.getppid()).kill()
