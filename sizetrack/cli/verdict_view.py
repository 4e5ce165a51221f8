"""A server's verdicts on a pushed build and on a version, from their JSON documents."""

from typing import Any

import msgspec

from sizetrack.explain.markdown import escape
from sizetrack.sizes import format_size
from sizetrack.text import clean, count_of


def describe_push(answer: Any) -> str:
    build, verdict = answer["build"], answer["verdict"]
    stored = "stored as" if answer["created"] else "already known as"
    # Only a candidate can fail: any other build is history by now.
    kind, failure = ("candidate", "FAIL") if build["candidate"] else ("build", "WARN")
    result = "PASS" if verdict["passed"] else failure
    lines = [f"{result} {build['filename']}: {stored} {kind} {build['id']}"]
    if build["candidate"] and verdict["baseline"] is None:
        lines[0] += " WITH NO BASELINE"
        lines.append("  WARNING Growth and lost archs were not checked.")
    lines += [f"  {failure if f['fails'] else 'note'} {f['text']}" for f in verdict["findings"]]
    return _joined([*lines, verdict["summary"], verdict["url"]])


def describe_readiness(answer: Any, as_json: bool, as_markdown: bool) -> str:
    if as_json:
        return msgspec.json.encode(answer).decode() + "\n"
    verdict = "may ship" if answer["passed"] else "may not ship"
    name = f"{answer['project']} {answer['version']}"
    title = f"{name} {verdict} ({count_of(len(answer['builds']), 'build')})"
    if as_markdown:
        return _joined(_as_markdown(title, answer))
    lines = [f"{'PASS' if answer['passed'] else 'FAIL'} {title}"]
    lines += [f"  FAIL {reason}" for reason in answer["reasons"]]
    for build in answer["builds"]:
        lines += ["", f"{'ok  ' if build['passed'] else 'FAIL'} {build['filename']}"]
        lines += [f"     {text} {url}".rstrip() for text, url in _facts(build)]
    return _joined(lines)


def _as_markdown(title: str, answer: Any) -> list[str]:
    lines = [f"### {escape(title)}", ""]
    lines += [f"- **Fails:** {escape(reason)}" for reason in answer["reasons"]]
    for build in answer["builds"]:
        result = "passes" if build["passed"] else "fails"
        lines += ["", f"**{escape(build['filename'])}** {result}", ""]
        for text, url in _facts(build):
            lines.append(f"- {escape(text)} [Open]({url})" if url else f"- {escape(text)}")
    return lines


def _facts(build: Any) -> list[tuple[str, str]]:
    """Each with its address, if it has one. A server of version 1.0.0 gives fewer keys."""
    if build["download_bytes"] is None:
        return [(f"It is {build['state']}.", "")]
    download, installed = (format_size(build[f"{s}_bytes"]) for s in ("download", "installed"))
    facts = [(f"{download} to download, {installed} installed.", "")]
    for room in build["headroom"][:1]:
        side = "under" if room["headroom_bytes"] >= 0 else "over"
        facts.append((f"{format_size(abs(room['headroom_bytes']))} {side} {room['title']}.", ""))
    for incident in build["incidents"]:
        label = "Blocked by incident" if incident["blocks"] else "Incident"
        facts.append((f"{label} {incident['id']}: {incident['title']}.", incident.get("url", "")))
    if nightly := build.get("nightly"):
        facts.append((f"{nightly['text']} {nightly['summary']}".strip(), nightly["url"]))
    return facts


def _joined(lines: list[str]) -> str:
    return "".join(f"{clean(line)}\n" for line in lines)
