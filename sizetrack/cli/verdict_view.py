"""A server's verdicts on a pushed build and on a version, from their JSON documents."""

from typing import Any

import msgspec

from sizetrack.explain.markdown import escape
from sizetrack.gate.outcome import MARKS, WORDS
from sizetrack.sizes import format_size
from sizetrack.text import clean, count_of

_SHIPPING = {"passed": "may ship", "failed": "may not ship", "unjudged": "could not be judged"}


def describe_push(answer: Any) -> str:
    build, verdict = answer["build"], answer["verdict"]
    stored = "stored as" if answer["created"] else "already known as"
    # Only a candidate can fail: any other build is history by now.
    is_candidate, outcome = build["candidate"], verdict["outcome"]
    kind, failure = ("candidate", "FAIL") if is_candidate else ("build", "WARN")
    result = MARKS[outcome] if is_candidate or verdict["passed"] else failure
    lines = [f"{result} {build['filename']}: {stored} {kind} {build['id']}"]
    lines += [f"  {failure if f['fails'] else 'note'} {f['text']}" for f in verdict["findings"]]
    lines += [f"  Could not be judged: {unknown}" for unknown in verdict["unknowns"]]
    notes = verdict["summary"], verdict["warning"], verdict["acceptance"], verdict["url"]
    return _joined([*lines, *filter(None, notes)])


def describe_readiness(answer: Any, as_json: bool, as_markdown: bool) -> str:
    if as_json:
        return msgspec.json.encode(answer).decode() + "\n"
    verdict = _SHIPPING[answer["outcome"]]
    name = f"{answer['project']} {answer['version']}"
    title = f"{name} {verdict} ({count_of(len(answer['builds']), 'build')})"
    if as_markdown:
        return _joined(_as_markdown(title, answer))
    lines = [f"{MARKS[answer['outcome']]} {title}"]
    lines += [f"  {reason}" for reason in answer["reasons"]]
    for build in answer["builds"]:
        lines += [
            "",
            f"{'ok  ' if build['passed'] else MARKS[build['outcome']]} {build['filename']}",
        ]
        lines += [f"     {text} {url}".rstrip() for text, url in _facts(build)]
    return _joined(lines)


def _as_markdown(title: str, answer: Any) -> list[str]:
    lines = [f"### {escape(title)}", ""]
    lines += [f"- {escape(reason)}" for reason in answer["reasons"]]
    for build in answer["builds"]:
        result = WORDS[build["outcome"]]
        lines += ["", f"**{escape(build['filename'])}** {result}", ""]
        for text, url in _facts(build):
            lines.append(f"- {escape(text)} [Open]({url})" if url else f"- {escape(text)}")
    return lines


def _facts(build: Any) -> list[tuple[str, str]]:
    """Each with its address, if it has one."""
    if build["download_bytes"] is None:
        return [(f"It is {build['state']}. {build['acceptance']}".strip(), "")]
    download, installed = (format_size(build[f"{s}_bytes"]) for s in ("download", "installed"))
    facts = [(f"{download} to download, {installed} installed.", "")]
    for room in build["headroom"][:1]:
        side = "under" if room["headroom_bytes"] >= 0 else "over"
        facts.append((f"{format_size(abs(room['headroom_bytes']))} {side} {room['title']}.", ""))
    for incident in build["incidents"]:
        label = "Blocked by incident" if incident["blocks"] else "Incident"
        facts.append((f"{label} {incident['id']}: {incident['title']}.", incident["url"]))
    if nightly := build["nightly"]:
        facts.append((f"{nightly['text']} {nightly['summary']}".strip(), nightly["url"]))
    if build["acceptance"]:
        facts.append((build["acceptance"], ""))
    return facts


def _joined(lines: list[str]) -> str:
    return "".join(f"{clean(line)}\n" for line in lines)
