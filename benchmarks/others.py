"""Other tools on the same wheels: `python -m benchmarks.others`. Each is run if it is on the PATH.

`pip install cubloaty==0.2.0b1 pydistcheck` gives two of them; Bloaty is built from its source.
"""

import shutil
import tempfile
import zipfile
from pathlib import Path

from benchmarks.common import SIZETRACK, real_wheel, timed
from benchmarks.measure import LARGE


def main(folder):
    for name, version, python in LARGE[:2]:
        wheel = real_wheel(name, version, python)
        with zipfile.ZipFile(wheel) as archive:
            library = archive.extract(max(archive.infolist(), key=lambda i: i.file_size), folder)
        commands = {
            "sizetrack, on the wheel": [*SIZETRACK, "measure", wheel, "--json"],
            "pydistcheck, on the wheel": ["pydistcheck", "--inspect", wheel],
            "cubloaty, on its largest library": ["cubloaty", library],
            "Bloaty, on its largest library": ["bloaty", "-d", "sections,symbols", library],
        }
        for label, command in commands.items():
            if not shutil.which(command[0]):
                print(f"{name} {version}, {label}: not installed")
                continue
            seconds, memory = timed(command, fine=(0, 1) if command[0] == "pydistcheck" else (0,))
            print(f"{name} {version}, {label}: {seconds:.1f} s, {memory:.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
