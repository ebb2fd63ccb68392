"""Labelling in several processes, with the same results in the same order as in one."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

import torch
from spacy.language import Language

from ..data.conversation import Conversation
from ..errors import SpeechActError
from .labelling import LabellingError, OnError, label_chunk, log_counts, make_chunks

# A forked worker shares the loaded pipeline. Under forkserver, Python's default on Linux, each
# worker would import spaCy and torch again and hold its own copy of the weights.
_START_METHOD = "fork" if sys.platform == "linux" else None


def label_in_parallel[Result](
    nlp: Language,
    conversations: Iterable[Conversation],
    postprocess: Callable[[Conversation], Result],
    *,
    jobs: int,
    overwrite: bool,
    on_error: OnError,
) -> Iterator[Result]:
    """Yield `postprocess` of each labelled conversation. It and its results must be picklable.

    No other thread may use `nlp` meanwhile.
    """
    chunks = make_chunks(conversations)
    process = partial(_process_chunk, nlp, postprocess, overwrite)
    outputs = map(process, chunks) if jobs == 1 else _map_in_workers(process, chunks, jobs)
    counts: Counter[str] = Counter()
    for results, errors, chunk_counts in outputs:
        counts.update(chunk_counts)
        for error in errors:
            on_error(error)
        yield from results
    log_counts(counts)


def _process_chunk[Result](
    nlp: Language,
    postprocess: Callable[[Conversation], Result],
    overwrite: bool,
    chunk: list[Conversation],
) -> tuple[list[Result], list[LabellingError], Counter[str]]:
    counts: Counter[str] = Counter()
    labelled, errors = label_chunk(nlp, chunk, overwrite, counts, exclusive=True)
    return list(map(postprocess, labelled)), errors, counts


def _map_in_workers[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task], jobs: int
) -> Iterator[Result]:
    """Give each worker its own pipe. With a shared pipe, as in ProcessPoolExecutor, a worker that
    is killed while sending its result blocks the parent indefinitely.
    """
    context: Any = multiprocessing.get_context(_START_METHOD)
    idle_connections: SimpleQueue[Connection] = SimpleQueue()
    workers: list[multiprocessing.Process] = []
    executor = ThreadPoolExecutor(jobs)
    pending: deque[Future[Result]] = deque()
    try:
        for _ in range(jobs):
            parent_end, child_end = context.Pipe()
            worker = context.Process(target=_run_worker, args=(child_end, function), daemon=True)
            worker.start()
            workers.append(worker)
            child_end.close()
            idle_connections.put(parent_end)
        for task in tasks:
            pending.append(executor.submit(_call_worker, idle_connections, task))
            if len(pending) > 2 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for worker in workers:
            worker.kill()
            worker.join()
        executor.shutdown(cancel_futures=True)


def _call_worker(idle_connections: SimpleQueue[Connection], task: object) -> Any:
    connection = idle_connections.get()
    try:
        connection.send(task)
        result = connection.recv()
    except EOFError, OSError:
        raise SpeechActError(
            "a worker process died, perhaps for lack of memory; try fewer --jobs"
        ) from None
    finally:
        idle_connections.put(connection)
    if isinstance(result, Exception):
        raise result
    return result


def _run_worker(connection: Connection, function: Callable[[Any], Any]) -> None:
    torch.set_num_threads(1)
    # These signals reach the whole process group; only the parent handles them.
    for number in (signal.SIGINT, getattr(signal, "SIGHUP", signal.SIGINT)):
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # The parent has exited.
        while True:
            task = connection.recv()
            try:
                result = function(task)
            except Exception as error:
                result = error
            connection.send(result)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
