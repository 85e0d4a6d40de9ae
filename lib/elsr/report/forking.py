"""Start each kernel as a copy of one process that has imported the libraries and run nothing else.

A kernel would otherwise spend three seconds on its imports, which is more than most chapters need
for their work. Each copy is still a process of its own. Forking is safe only on Linux.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Lock
from typing import IO, Any

import psutil
from jupyter_client.provisioning import LocalProvisioner

_IMPORTED = ("ipykernel.kernelapp", "elsr.plots", "elsr.tutorial", "elsr.study.running.runner")


class _Copy(psutil.Process):
    """As much of a `subprocess.Popen` as Jupyter asks for."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return None if self.is_running() else 0

    def send_signal(self, sig: int) -> None:
        with suppress(psutil.NoSuchProcess):
            super().send_signal(sig)


@contextmanager
def provisioner(environment: Mapping[str, str], log: IO[bytes]) -> Iterator[type[LocalProvisioner]]:
    """Jupyter's starter of kernels. Any that outlive this process end within a second."""
    if sys.platform != "linux":
        yield LocalProvisioner
        return
    # No file of the user's may stand in for a library. The flag -P would hide them from cells too.
    program = "import sys; sys.path[:] = filter(None, sys.path)\n"
    program += f"from {__name__} import serve; serve()"
    command, lock, pipe = [sys.executable, "-c", program], Lock(), subprocess.PIPE
    original: Any = subprocess.Popen(
        command, 0, stdin=pipe, stdout=pipe, stderr=log, env=environment, start_new_session=True
    )

    class Forking(LocalProvisioner):
        async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
            request = json.dumps([cmd[cmd.index("-m") + 1 :], options.get("cwd") or "."])
            try:
                with lock:
                    original.stdin.write(f"{request}\n".encode())
                    copy: Any = _Copy(int(original.stdout.readline()))
            except (OSError, ValueError, psutil.NoSuchProcess) as error:
                raise RuntimeError("it ended at once") from error
            self.process, self.pid, self.pgid = copy, copy.pid, copy.pid
            return self.connection_info

    with original:
        try:
            yield Forking
        finally:
            original.kill()


def serve() -> None:
    """Answer each line of input, which holds a kernel's arguments and folder, with its pid."""
    replies = os.dup(1)
    os.dup2(2, 1)
    for module in _IMPORTED:
        import_module(module)
    gc.freeze()  # so that no copy spends time looking for garbage among these
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The system then clears up after each copy.
    for request in sys.stdin:
        if pid := os.fork():
            os.write(replies, b"%d\n" % pid)
            continue
        arguments, folder = json.loads(request)
        os.setsid()
        os.chdir(folder)
        os.close(replies)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        import_module("numpy.random").seed()  # or all copies would draw the same numbers
        sys.argv = [*arguments, f"--IPKernelApp.parent_handle={os.getppid()}"]
        runpy.run_module(arguments[0], run_name="__main__")
        # Closing its sockets often deadlocks with the control thread. The system closes them too.
        atexit.unregister(import_module("ipykernel.kernelapp").IPKernelApp.instance().close)
        return
