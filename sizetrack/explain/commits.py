"""Addresses of commits in a project's repository."""

import re

_COMMIT = re.compile(r"[0-9a-f]{7,40}")


def commits_url(repository: str, old: str, new: str) -> str:
    known = old != new and _COMMIT.fullmatch(old) and _COMMIT.fullmatch(new)
    return _page(repository, f"compare/{old}...{new}") if known else ""


def commit_url(repository: str, commit: str) -> str:
    return _page(repository, f"commit/{commit}")


def _page(repository: str, path: str) -> str:
    """GitHub, GitLab and Gitea all answer these forms."""
    if not repository.startswith(("https://", "http://")):
        return ""
    return f"{repository.rstrip('/').removesuffix('.git')}/{path}"
