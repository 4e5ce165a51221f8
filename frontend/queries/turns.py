"""One thread at a time for each key, so that what the first one caches serves the others."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

_locks: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()
_guard = threading.Lock()


@contextmanager
def alone(key: Hashable) -> Iterator[None]:
    with _guard:
        lock = _locks.setdefault(key, threading.Semaphore())
    with lock:
        yield
