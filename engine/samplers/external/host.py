"""The run's end of the child process that holds a user's Python file."""

import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.samplers.external.process import Child
from tallyscope.engine.samplers.external.source import WAIT, SamplerFailed


class Host:
    """Starts the process, sends it requests, and collects its replies."""

    def __init__(self, path: str, module: str = f"{__package__}.hosted"):
        self._path = path
        python = sys.executable.replace("pythonw.exe", "python.exe")  # which can have a hidden console
        words = [python, "-u", "-P", "-X", "utf8", "-m", module]
        self.child = Child(words, subprocess.PIPE, subprocess.PIPE)
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._asked = 0
        self._turn = threading.Lock()
        threading.Thread(target=_relay, args=(self.child.process.stdout, self._replies), daemon=True).start()

    def ask(self, method: str, *arguments: Any) -> None:
        """Sends a request, without waiting for its answer."""
        requests = self.child.process.stdin
        assert requests
        self._asked += 1
        with suppress(OSError, ValueError):  # it has ended, which `answer` reports
            pickle.dump((method, arguments), requests)
            requests.flush()

    def answer(self) -> Any:
        """The answer to the latest request, or None if it is not ready."""
        try:
            reply = self._replies.get(timeout=WAIT)
        except queue.Empty:
            if self.child.process.poll() is None:
                return None
            reply = None
        if reply is None:
            with suppress(subprocess.TimeoutExpired):
                self.child.process.wait(1)
            self.child.close()
            raise SamplerFailed(f"its process {self.child.how_it_ended()}", file=self._path)
        self._asked -= 1
        succeeded, result = reply
        if self._asked:
            return None
        if succeeded:
            return result
        cause, line, traceback = result
        raise SamplerFailed.described(cause, line, traceback, self._path)

    def call(self, budget: Budget, method: str, *arguments: Any) -> Any:
        """Sends a request and waits for its answer, within the budget."""
        with self._turn:
            self.ask(method, *arguments)
            while (result := self.answer()) is None:
                budget.check()
            return result


def _relay(stream: IO[bytes], replies: queue.SimpleQueue[Any]) -> None:
    with stream, suppress(EOFError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(stream))
    replies.put(None)
