"""Runs pure calls once each: from the cache if they are there, and otherwise side by side in worker processes."""

import asyncio
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self, TypeVar

from audit.cache import Cache, default_folder, fingerprint

T = TypeVar("T")


class EngineFault(Exception):
    """An engine raised an error of its own. Set PROOF_AUDIT_DEBUG to see the traceback."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _start_worker() -> None:
    from multiprocessing import parent_process

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)  # interned terms live for ever, and the default would scan them again and again
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _succeeded(task: asyncio.Task[Any]) -> bool:
    return task.done() and not task.cancelled() and not task.exception()


class Workers:
    """One job runs calls in this process, and 0 is one per core. `progress` hears how many are done, of how many."""

    def __init__(self, jobs: int, *, cache: bool, progress: Callable[[int, int], None] | None = None) -> None:
        self.jobs, self.progress = jobs or cores(), progress
        self.cache = Cache(default_folder()) if cache else None
        self._pool: Executor | None = None
        self._calls: dict[str, asyncio.Task[Any]] = {}
        self._done = self._started_calls = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._stop()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine that makes calls."""
        self._calls = {key: task for key, task in self._calls.items() if not self.cache and _succeeded(task)}
        self._done = self._started_calls = 0
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:  # a notebook's own loop occupies this thread
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(asyncio.run, work).result()
        return asyncio.run(work)

    async def call(self, function: Callable[..., T], *arguments: object) -> T:
        key = fingerprint((function.__name__, *arguments))
        if key not in self._calls:
            self._calls[key] = asyncio.create_task(self._recall(key, function, arguments))
        result: T = await self._calls[key]
        return result

    async def _recall(self, key: str, function: Callable[..., T], arguments: tuple[object, ...]) -> Any:
        if self.cache:
            with suppress(KeyError):
                return self.cache.load(key)
        self._started_calls += 1
        result = await self._compute(function, arguments)
        if self.cache:
            self.cache.store(key, result)
        self._done += 1
        if self.progress:
            self.progress(self._done, self._started_calls)
        return result

    async def _compute(self, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
        try:
            if self.jobs == 1:
                return function(*arguments)
            return await asyncio.wrap_future(self._started().submit(function, *arguments))
        except Exception as error:
            if os.environ.get("PROOF_AUDIT_DEBUG"):
                raise
            if isinstance(error, BrokenExecutor):
                self._stop()
            raise EngineFault(f"an internal error stopped `{function.__name__}`: {error!r}") from error

    def _started(self) -> Executor:
        if self._pool is None:
            from concurrent.futures import ProcessPoolExecutor
            from multiprocessing import get_context

            context = get_context("fork" if sys.platform == "linux" else "spawn")
            self._pool = ProcessPoolExecutor(self.jobs, context, _start_worker)
        return self._pool

    def _stop(self) -> None:
        if self._pool:
            for process in list(getattr(self._pool, "_processes", {}).values()):  # shutdown alone would wait for them
                process.kill()
            self._pool.shutdown(cancel_futures=True)
            self._pool = None
