"""Runs pure calls once each: from the cache if they are there, and otherwise side by side in worker processes."""

import asyncio
import gc
import heapq
import math
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import Any, Self, TypeVar, cast

from audit.cache import Cache, default_folder, fingerprint

T = TypeVar("T")
FIRST = -1
_FOLLOW_UP_SECONDS = 0.001  # the call that a result unblocks gets to queue before its place is given away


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


class _Turns:
    """Lets a few calls run at once. Of those that wait, the one with the lowest turn goes next."""

    def __init__(self, places: int) -> None:
        self._free, self._arrivals = places, count()
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []

    @asynccontextmanager
    async def taken(self, turn: float) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        heapq.heappush(self._waiting, (turn, next(self._arrivals), admitted := loop.create_future()))
        loop.call_soon(self._admit)
        await admitted
        try:
            yield
        finally:
            self._free += 1
            loop.call_later(_FOLLOW_UP_SECONDS, self._admit)

    def _admit(self) -> None:
        while self._free and self._waiting:
            if not (admitted := heapq.heappop(self._waiting)[-1]).cancelled():
                self._free -= 1
                admitted.set_result(None)


class Workers:
    """One job runs calls in this process, and 0 is one per core. `progress` hears how many are done, of how many."""

    def __init__(self, jobs: int, *, cache: bool, progress: Callable[[int, int], None] | None = None) -> None:
        self.jobs, self.progress = jobs or cores(), progress
        self.cache = Cache(default_folder()) if cache else None
        self._pool: Executor | None = None
        self._calls: dict[str, asyncio.Task[Any]] = {}
        self._turns = _Turns(self.jobs)
        self._done = self._started_calls = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._stop()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine that makes calls."""
        self._calls = {key: task for key, task in self._calls.items() if not self.cache and _succeeded(task)}
        self._turns, self._done, self._started_calls = _Turns(self.jobs), 0, 0
        results: list[T] = []

        async def main() -> None:  # returns nothing, because `asyncio.run` would spell out the result in a repr
            results.append(await work)

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            asyncio.run(main())
        else:  # a notebook's own loop occupies this thread
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, main()).result()
        return results[0]

    async def call(self, function: Callable[..., T], *arguments: object, turn: int | None = None) -> T:
        """Calls with a lower turn get a worker sooner, and those with none last."""
        key = fingerprint((function.__name__, *arguments))
        if key not in self._calls:
            self._calls[key] = asyncio.create_task(self._recall(key, function, arguments, turn))
        result: T = await self._calls[key]
        return result

    async def _recall(self, key: str, function: Callable[..., T], arguments: tuple[object, ...], turn: int | None) -> T:
        if self.cache:
            with suppress(KeyError):
                return cast(T, self.cache.load(key))
        self._started_calls += 1
        async with self._turns.taken(math.inf if turn is None else turn):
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
