"""A zip's largest members are measured in processes of their own.

A third of the work needs the interpreter lock, and threads that wait for it leave a core idle.
A helper is this module run as a program. It reads one task, and ends when its input does.
"""

import gc
import os
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import IO

import msgspec

from sizetrack.measure.archives import processes
from sizetrack.measure.archives.zip import ZipMember
from sizetrack.measure.blob import Blob, SharedFile
from sizetrack.measure.cores import usable_cores
from sizetrack.measure.members import Collector
from sizetrack.measure.report import Binary, File
from sizetrack.measure.signatures import load_signatures
from sizetrack.measure.tuning import tune_process

# Installed bytes, of the member and of all that the others are left with.
_WORTH_A_PROCESS = 2**27
_INFO_FIELDS = ("header_offset", "flag_bits", "compress_type", "CRC", "compress_size", "file_size")
_LOOK_SECONDS = 0.1


class _Task(msgspec.Struct):
    descriptor: int
    archive_bytes: int
    path: str
    info: dict[str, int]
    signatures: str
    trials: bool
    reuse: bool


class _Taken(msgspec.Struct):
    binaries: list[Binary]
    files: list[File]
    warnings: list[str]


class Helpers:
    def __init__(self, file: IO[bytes], infos: list[zipfile.ZipInfo], collector: Collector) -> None:
        self._file, self._collector = file, collector
        self._chosen: list[zipfile.ZipInfo] = []
        left = sum(info.file_size for info in infos)
        for info in sorted(infos, key=lambda i: -i.file_size)[: usable_cores() - 1]:
            left -= info.file_size
            if processes.can_start() and min(info.file_size, left) >= _WORTH_A_PROCESS:
                self._chosen.append(info)

    def take(self, member: ZipMember) -> None:
        """Whatever goes wrong in a helper is left to happen here, where it gets its message."""
        collector = self._collector
        if member.info in self._chosen and (taken := self._run(member)):
            collector.binaries += taken.binaries
            collector.files += taken.files
            collector.warnings += taken.warnings
        else:
            member.take(collector)

    def _run(self, member: ZipMember) -> _Taken | None:
        collector, descriptor = self._collector, self._file.fileno()
        info = {name: getattr(member.info, name) for name in _INFO_FIELDS}
        how = collector.signatures.additions, collector.trials, collector.reuse
        task = _Task(descriptor, collector.archive_bytes, member.path, info, *how)
        try:
            helper = processes.start(__name__, [descriptor])
        except OSError:
            return None
        with ThreadPoolExecutor(1) as reader, helper:
            assert helper.stdin and helper.stdout
            with suppress(BrokenPipeError):
                os.write(helper.stdin.fileno(), msgspec.json.encode(task) + b"\n")
            answer = reader.submit(_listen, helper.stdout, member)
            while wait([answer], _LOOK_SECONDS).not_done:
                if collector.cancelled.is_set():
                    helper.kill()
            return answer.result()


def _listen(output: IO[bytes], member: ZipMember) -> _Taken | None:
    """A line for each part that has been inflated, an empty one, and then the answer."""
    while (line := output.readline().rstrip()).isdigit():
        member.advance(int(line))
    try:
        return msgspec.msgpack.decode(output.read(), type=_Taken)
    except msgspec.MsgspecError:
        return None


def _help() -> None:
    gc.disable()
    tune_process()
    task = msgspec.json.decode(sys.stdin.buffer.readline(), type=_Task)

    def end_with_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=end_with_input, daemon=True).start()
    info = zipfile.ZipInfo(task.path)
    for name, value in task.info.items():
        setattr(info, name, value)
    image_threads = max(usable_cores() - 1, 1)  # one core is for inflating
    with open(task.descriptor, "rb") as file, ThreadPoolExecutor(image_threads) as pool:
        signatures, size = load_signatures(task.signatures), task.archive_bytes
        collector = Collector(signatures, pool, lambda share: None, size, task.trials, task.reuse)
        advance = partial(print, flush=True)
        ZipMember(Blob(SharedFile(file), size), info, task.path, advance).take(collector)
    taken = _Taken(collector.binaries, collector.files, collector.warnings)
    sys.stdout.buffer.writelines([b"\n", msgspec.msgpack.encode(taken)])
    sys.stdout.buffer.flush()
    os.close(sys.stdout.fileno())
    with suppress(ChildProcessError):  # an orphan stays a zombie where no init process reaps it
        while os.wait():
            pass
    os._exit(0)  # freeing a million objects would keep the parent waiting


if __name__ == "__main__":
    _help()
