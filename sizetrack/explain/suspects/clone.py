"""Read a local git clone. Nothing is fetched, and only full hashes reach git as revisions."""

import os
import re
import subprocess
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sizetrack.errors import SizetrackError
from sizetrack.text import clean, shorten

MOST_COMMITS = 5000

_MOST_SECONDS = 300
_MOST_LINES, _LONGEST_LINE = 5000, 2000  # that are read of one file's patch
_SOURCES = ("*.c", "*.cc", "*.cpp", "*.cxx", "*.cu", "*.hip", "*.rs", "*.pyx", "*.metal")
# The user's own settings must not change what git prints.
_SETTINGS = (
    *("protocol.allow=never", "core.quotePath=false", "i18n.logOutputEncoding=UTF-8"),
    *("log.showSignature=false", "log.showRoot=true", "color.ui=never", "color.grep=never"),
    *("grep.lineNumber=false", "grep.column=false", "grep.fullName=true", "diff.relative=false"),
    *("diff.interHunkContext=0", "diff.algorithm=myers", "diff.ignoreSubmodules=none"),
)
DEEPEN = "The clone is shallow. Deepen it with: git fetch --unshallow --tags"
_LOG = (
    *("log", "--no-merges", "--cherry-pick", "--right-only", "--format=%x00%H %s", "--patch"),
    *("--unified=0", "--no-ext-diff", "--no-textconv", "--no-color", "--find-renames"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--submodule=short", f"--max-count={MOST_COMMITS}"),
)
_REMOTE = re.compile(
    r"(?:(?:https?|ssh|git)://)?(?:[^@/]*@)?([\w-]+(?:\.[\w-]+)+)(?::[0-9]+/|[:/])(.+)"
)


@dataclass
class Patch:
    """What a commit did to one file."""

    path: str
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    within: list[str] = field(default_factory=list)  # the first lines of the functions it touches


@dataclass
class Commit:
    id: str
    subject: str
    patches: list[Patch] = field(default_factory=list)


class Clone:
    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(os.path.expanduser(path))
        if not Path(self.path).is_dir():
            raise SizetrackError(f"There is no folder {clean(path)}.")
        done = self._run("rev-parse", "--git-dir")
        if done.returncode:
            reason = done.stderr.partition("\n")[0].removeprefix("fatal: ")
            raise SizetrackError(f"{clean(path)} cannot be read as a git clone: {clean(reason)}.")

    def commit(self, revision: str) -> str:
        """Its full hash, or nothing."""
        if not revision.isprintable():
            return ""
        name = f"{revision}^{{commit}}"
        found = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", name).stdout
        return found.strip() if re.fullmatch(r"[0-9a-f]{40,64}\n", found) else ""

    def subject(self, commit: str) -> str:
        return self._run("log", "-1", "--format=%s", commit, "--").stdout.strip()

    def is_ancestor(self, old: str, new: str) -> bool:
        return not self._run("merge-base", "--is-ancestor", old, new).returncode

    @property
    def is_shallow(self) -> bool:
        return self._run("rev-parse", "--is-shallow-repository").stdout.strip() == "true"

    def is_cut_between(self, old: str, new: str) -> bool:
        """Where a shallow clone ends, a commit seems to have written every file."""
        roots = "rev-list", "--max-parents=0", f"{old}...{new}", "--"
        return self.is_shallow and bool(self._run(*roots).stdout)

    @property
    def address(self) -> str:
        """The web page of `origin`, without credentials."""
        match = _REMOTE.fullmatch(self._run("config", "remote.origin.url").stdout.strip())
        return f"https://{match[1]}/{match[2]}" if match else ""

    def includes(self, commit: str, stems: Iterable[str]) -> Iterator[tuple[str, str]]:
        """The path of each source file with such a name, and each header that it names."""
        globs = [f":(glob)**/{stem}.*" for stem in stems if re.fullmatch(r"[\w.+-]+", stem)]
        if globs:
            found = self._run(
                "grep", "-I", "-E", "--null", r"^\s*#\s*include", commit, "--", *globs
            )
            yield from re.findall(r"^\w+:([^\0\n]+)\0[^\n]*?[<\"]([^>\"\n]+)", found.stdout, re.M)

    def mentions(self, commit: str, words: Iterable[str]) -> set[tuple[str, str]]:
        """Each source file that has one of these identifiers, with that identifier."""
        patterns = [part for word in words if word.isidentifier() for part in ("-e", word)]
        if not patterns:
            return set()
        found = self._run("grep", "-IowF", "--null", *patterns, commit, "--", *_SOURCES)
        return set(re.findall(r"^\w+:([^\0\n]+)\0(\w+)$", found.stdout, re.MULTILINE))

    def commits(self, old: str, new: str) -> Iterator[Commit]:
        """Those that `new` has and `old` lacks, even as a cherry-pick; the newest first."""
        with subprocess.Popen(
            self._command(*_LOG, f"{old}...{new}", "--"),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_environment(),
        ) as process:
            timer = threading.Timer(_MOST_SECONDS, process.kill)
            timer.start()
            try:
                yield from _parsed(process.stdout or ())
            finally:
                timer.cancel()
        if process.returncode:
            raise SizetrackError(
                f"git could not list the changes from {old[:10]} to {new[:10]} within "
                f"{_MOST_SECONDS // 60} minutes. A partial clone lacks them."
            )

    def _command(self, *arguments: str) -> list[str]:
        return [
            "git",
            "-C",
            self.path,
            *(w for each in _SETTINGS for w in ("-c", each)),
            *arguments,
        ]

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                self._command(*arguments),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=_environment(),
                timeout=_MOST_SECONDS,
                check=False,
            )
        except FileNotFoundError:
            raise SizetrackError("Finding suspects needs git, which is not installed.") from None
        except subprocess.TimeoutExpired:
            raise SizetrackError(f"git did not answer within {_MOST_SECONDS} seconds.") from None


def _environment() -> dict[str, str]:
    """In a git hook, variables name another repository."""
    foreign = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_DIFF_OPTS")
    kept = {name: value for name, value in os.environ.items() if name not in foreign}
    return kept | {"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}


def _parsed(lines: Iterable[bytes]) -> Iterator[Commit]:
    commit, patch, in_hunk = None, Patch(""), False
    for raw in lines:
        line = raw[:_LONGEST_LINE].decode(errors="replace").rstrip()
        if line.startswith("\0"):
            if commit:
                yield commit
            name, _, subject = line[1:].partition(" ")
            commit, in_hunk = Commit(name, shorten(clean(subject), 120)), False
        elif commit and line.startswith("diff --git "):
            patch, in_hunk = Patch(re.split(r' "?b/', line)[-1].rstrip('"')), False
            commit.patches.append(patch)
        elif line.startswith("@@"):
            in_hunk = True
            patch.within.append(line[2:].partition("@@")[2])
        elif in_hunk and line.startswith(("+", "-")):
            side = patch.added if line[0] == "+" else patch.removed
            if len(side) < _MOST_LINES:
                side.append(line[1:])
    if commit:
        yield commit
