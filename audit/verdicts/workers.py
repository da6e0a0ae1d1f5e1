"""Runs pure calls once each: from the cache if they are there, and otherwise side by side in worker processes."""

import asyncio
import heapq
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, Self, TypeVar, cast

from audit.cache import Cache, default_folder, fingerprint, share_with_engines
from audit.memory import collect_rarely
from audit.verdicts import engines

T = TypeVar("T")
FIRST = -1
POLL_SECONDS = 0.05
_MOST_SERVED = 500  # calls
_FORKS = sys.platform == "linux"
_SETTLING_SECONDS = 0.001  # calls that are about to be made get to queue before a place is given away


class EngineFault(Exception):
    """An engine raised an error of its own. Set PROOF_AUDIT_DEBUG to see the traceback."""


class Outdated(Exception):
    """A run was given up, because its input has changed."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _start_worker(cache: Cache | None) -> None:
    from multiprocessing import parent_process

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_rarely()
    share_with_engines(cache)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    engines.load()


@contextmanager
def meanwhile(*work: Coroutine[Any, Any, object]) -> Iterator[None]:
    """If the block has to wait, make calls that will probably be made next. That changes only the time taken."""
    tasks = [asyncio.create_task(part) for part in work]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()


def _overlook_error(call: asyncio.Task[None]) -> None:
    """Whoever waits for the call gets its error. If nobody does any more, asyncio would print it."""
    if not call.cancelled():
        call.exception()


class _Turns:
    """Lets a few calls run at once. Of those that wait, the one with the lowest turn goes next."""

    def __init__(self, places: int) -> None:
        self._free, self._arrivals = places, count()
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []

    async def take(self, turn: float) -> None:
        loop = asyncio.get_running_loop()
        heapq.heappush(self._waiting, (turn, next(self._arrivals), admitted := loop.create_future()))
        loop.call_later(_SETTLING_SECONDS, self._admit)
        try:
            await admitted
        except asyncio.CancelledError:
            if not admitted.cancelled():
                self.give_back()
            raise

    def give_back(self, *_: object) -> None:
        self._free += 1
        asyncio.get_running_loop().call_later(_SETTLING_SECONDS, self._admit)

    def _admit(self) -> None:
        while self._free and self._waiting:
            if not (admitted := heapq.heappop(self._waiting)[-1]).cancelled():
                self._free -= 1
                admitted.set_result(None)


class Workers:
    """One job runs calls in this process, and 0 is one per core. `progress` gets a status line, and then none."""

    def __init__(self, jobs: int, *, cache: bool, progress: Callable[[str], None] | None = None) -> None:
        self.jobs, self.progress = jobs or cores(), progress
        self.cache = Cache(default_folder()) if cache else None
        self.is_outdated: Callable[[], bool] = lambda: False
        self._pool: Executor | None = None
        self._served = 0
        self._results: dict[str, object] = {}
        self._running: dict[str, asyncio.Task[None]] = {}
        self._turns, self._done = _Turns(self.jobs), 0
        self._news: tuple[str, ...] = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._stop()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine that makes calls, for as long as `is_outdated` says no."""
        self._results = {} if self.cache else self._results
        self._running, self._turns, self._done, self._news = {}, _Turns(self.jobs), 0, ()
        results: list[T] = []

        async def main() -> None:  # returns nothing, because `asyncio.run` would spell out the result in a repr
            task = asyncio.create_task(work)
            while (await asyncio.wait([task], timeout=POLL_SECONDS))[1]:
                if self.is_outdated():
                    raise Outdated
            results.append(task.result())
            if self.progress:
                self.progress("")

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            asyncio.run(main())
        else:  # a notebook's own loop occupies this thread
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, main()).result()
        return results[0]

    def announce(self, news: str = "") -> None:
        """The first news stays on the status line, and the latest, which after an edit is about that edit."""
        self._news = tuple(dict.fromkeys((*self._news[:1], news))) if news else self._news
        if self.progress:
            self.progress("; ".join([f"checking: {self._done} jobs done", *self._news]))

    async def call(self, function: Callable[..., T], *arguments: object, turn: int | None = None) -> T:
        """Calls with a lower turn get a worker sooner, and those with none last. One that waits may be cancelled."""
        key = fingerprint((function.__name__, *arguments))
        if key not in self._results and self.cache:
            with suppress(KeyError):
                self._results[key] = self.cache.load(key)
        if key not in self._results:
            if key not in self._running:
                await self._start(key, function, arguments, math.inf if turn is None else turn)
            await asyncio.shield(self._running[key])
        return cast(T, self._results[key])

    async def _start(self, key: str, function: Callable[..., T], arguments: tuple[object, ...], turn: float) -> None:
        async def work() -> None:
            self._results[key] = await self._compute(function, arguments)
            if self.cache:
                self.cache.store(key, self._results[key])
            self._done += 1
            self.announce()

        await self._turns.take(turn)
        if key in self._running:
            self._turns.give_back()
        else:
            self._running[key] = asyncio.create_task(work())
            self._running[key].add_done_callback(self._turns.give_back)
            self._running[key].add_done_callback(_overlook_error)

    async def _compute(self, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
        try:
            if self.jobs == 1:
                return function(*arguments)
            self._served += 1
            return await asyncio.wrap_future(self._started().submit(function, *arguments))
        except Exception as error:
            if os.environ.get("PROOF_AUDIT_DEBUG"):
                raise
            if isinstance(error, BrokenExecutor):
                self._stop()
            raise EngineFault(f"an internal error stopped `{function.__name__}`: {error!r}") from error

    def warm_up(self) -> None:
        """Let the workers load the engines while this process reads or waits. They free no term, so old ones go."""
        if self._served > _MOST_SERVED:
            self._stop()
        if self.jobs > 1 and self._pool is None:
            self._new_pool().submit(int)

    def _started(self) -> Executor:
        if self._pool is None and _FORKS:
            engines.load()  # once, for this pool and later ones
        return self._pool or self._new_pool()

    def _new_pool(self) -> Executor:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        self._pool = ProcessPoolExecutor(
            self.jobs, get_context("fork" if _FORKS else "spawn"), _start_worker, (self.cache,)
        )
        return self._pool

    def _stop(self) -> None:
        if self._pool:
            for process in list(getattr(self._pool, "_processes", {}).values()):  # shutdown alone would wait for them
                process.kill()
            self._pool.shutdown(cancel_futures=True)
            self._pool, self._served = None, 0
