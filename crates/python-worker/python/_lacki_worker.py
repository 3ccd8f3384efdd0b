"""A worker's loop. `src/process.rs` describes the protocol."""

import _thread
import contextlib
import faulthandler
import json
import os
import signal
import sys
import time
import traceback
from typing import Any, BinaryIO

import _lacki_roles
import numpy as np
from _lacki_loading import Imports, InterfaceError, find


def private_pipes() -> tuple[Any, BinaryIO]:
    """Take the pipes away from the user's code, whose prints then go to standard error."""
    requests, replies = os.dup(0), os.dup(1)
    if sys.platform == "linux":
        import fcntl

        # A batch of queries then passes in one piece. The system may refuse, which only costs time.
        for pipe in [requests, replies]:
            with contextlib.suppress(OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if hasattr(os, "register_at_fork"):
        # Otherwise a forked child would keep the pipe open after the worker has died.
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, replies))
    return open(requests, "rb"), open(replies, "wb")


def exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def describe(error: BaseException) -> str:
    """The traceback, without the frames of the worker or of the import system."""
    if isinstance(error, InterfaceError):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame for frame in report.stack if not frame.filename.startswith(("<lacki", "<frozen"))
    ]
    return "".join(report.format()).rstrip()


def versions() -> dict[str, str]:
    """The version of Python, and that of each installed package by the name that imports it."""
    from importlib import metadata

    owners = metadata.packages_distributions()
    known = {name: metadata.version(name) for name in set().union(*owners.values()) if name}
    found = {key: " ".join(known.get(name, "") for name in names) for key, names in owners.items()}
    return found | {"python": sys.version.split()[0]}


class Worker:
    def __init__(self) -> None:
        self.requests, self.replies = private_pipes()
        self.imports = Imports()
        self.role: Any = None

    def serve(self) -> None:
        faulthandler.enable(self.replies)
        while header := self.requests.readline():
            name, size = header.split()
            body = bytearray(int(size))
            self.requests.readinto(body)
            try:
                answer = self.answer(name.decode(), body)
                if isinstance(answer, dict):
                    self.send(b"ok", json.dumps(answer, allow_nan=False).encode())
                elif answer is not None:
                    self.send(b"ok", answer.tobytes())
            except BaseException as error:  # noqa: BLE001  The user's sys.exit fails only the cell.
                self.release()
                self.send(b"error", describe(error).encode(errors="replace"))

    def answer(self, name: str, body: bytearray) -> Any:
        if name == "start":
            return self.start(**json.loads(body))
        if name == "versions":
            return versions()
        if self.role is None:
            return None  # It was sent before the failure of an earlier request was known.
        if name == "finish":
            self.release()
            return self.imports.sources()
        return getattr(self.role, name)(np.frombuffer(body))

    def start(
        self, role: str, module: str, name: str, arguments: Any, seed: int, timeout: float
    ) -> None:
        faulthandler.dump_traceback_later(timeout, file=self.replies, exit=True)
        found = find(module, name)
        # Only a worker's first cell imports, so the time for that is not taken from the cell's own.
        if self.imports.has_grown():
            faulthandler.dump_traceback_later(timeout, file=self.replies, exit=True)
        self.role = getattr(_lacki_roles, role)(found, arguments, seed)

    def release(self) -> None:
        self.role = None
        faulthandler.cancel_dump_traceback_later()

    def send(self, status: bytes, body: bytes) -> None:
        self.replies.write(b"%s %d\n" % (status, len(body)))
        self.replies.write(body)
        self.replies.flush()


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    _thread.start_new_thread(exit_with_parent, (os.getppid(),))
    # Cached bytecode goes by a file's size and its time to the second, so it can miss an edit.
    sys.dont_write_bytecode = True

    Worker().serve()
