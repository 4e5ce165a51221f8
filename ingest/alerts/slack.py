"""A message as Block Kit, within Slack's limits. Whatever came from a build is `plain_text`."""

import json
import re
from typing import Any
from urllib.parse import quote

from ingest.alerts.message import BuildSize, Mention, Message
from ingest.alerts.outcome import Outcome, post
from ingest.models import Destination
from ingest.models.incidents import assignment_of
from sizetrack.model.grouping import batches
from sizetrack.sizes import format_move, format_size
from sizetrack.text import count_of, join_words

_HEADER, _SECTION, _FIELD, _URL, _TEXT = 150, 3000, 2000, 3000, 12_000
_RUN = 2000  # characters of a long list that share a section
_LINK = 950  # three share a section
_IN_ADDRESS = "%/:?#[]@!$&'()*+,;=~"


def send(delivery: int, message: Message, to: Destination) -> Outcome:
    body, url = payload(message), to.url
    reply = post(url, json.dumps(body).encode(), {})
    if reply.status == 400:  # our blocks are wrong; the plain text stands alone
        reply = post(url, json.dumps({"text": body["text"], "mrkdwn": False}).encode(), {})
    return Outcome("sent") if (reply.status, reply.body) == (200, "ok") else reply.failure("Slack")


def payload(message: Message) -> dict[str, Any]:
    title, fields, sections = _heading(message), _fields(message), _sections(message)
    blocks: list[dict[str, Any]] = [{"type": "header", "text": _plain(title, _HEADER)}]
    if len(escape(title)) > _HEADER:
        blocks.append({"type": "section", "text": _plain(title, _SECTION)})
    if fields:
        blocks.append(
            {"type": "section", "fields": [_plain(f"{k}\n{v}", _FIELD) for k, v in fields.items()]}
        )
    blocks += [{"type": "section", "text": _plain(text, _SECTION)} for text in sections]
    suspects = {f"Suspect {each.commit[:10]}": each.url for each in message.suspects}
    for text_links in filter(None, map(_links, (_targets(message), suspects))):
        linked = {"type": "mrkdwn", "text": " · ".join(text_links), "verbatim": True}
        blocks.append({"type": "section", "text": linked})
    lines = [title, *(f"{name}: {value}" for name, value in fields.items()), *sections]
    text = f"{_fit(chr(10).join(lines), _TEXT)}\n{_fit(message.url, _URL)}"
    return {"text": text, "mrkdwn": False, "blocks": blocks}


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _targets(message: Message) -> dict[str, str]:
    targets = {"Open in sizetrack": message.url}
    if message.incidents and message.incidents[0].url != message.url:
        targets = {"Open the comparison": message.url, "Incident": message.incidents[0].url}
    targets["Commits"] = message.commits_url
    return targets


def _links(targets: dict[str, str]) -> list[str]:
    """As text: a button makes Slack warn that the app has no request URL."""
    addresses = {label: escape(quote(url, safe=_IN_ADDRESS)) for label, url in targets.items()}
    return [f"<{url}|{label}>" for label, url in addresses.items() if 0 < len(url) <= _LINK]


def _heading(message: Message) -> str:
    """`cupy: cupy: lost sm_80` would stutter."""
    named = re.match(rf"([A-Z][a-z]+: )?{re.escape(message.project)}: ", message.title)
    return message.title if named else f"[{message.project}] {message.title}"


def _fields(message: Message) -> dict[str, str]:
    before, after = message.before, message.after
    fields = {}
    if message.variants:
        spared = f"; spared: {join_words(message.spared, most=12)}" if message.spared else ""
        series = count_of(message.series, "series", "series")
        fields["Variants"] = f"{join_words(message.variants, most=12)} ({series}){spared}"
    if message.series_labels:
        fields["Series"] = join_words(message.series_labels, most=4)
    if after:
        change = format_move(before.bytes, after.bytes) if before else format_size(after.bytes)
        is_file_name = " " not in message.size
        fields[message.size if is_file_name else message.size.capitalize()] = change
        fields |= {name.capitalize(): move for name, move in message.other_sizes.items()}
        fields["Builds"] = " → ".join(_build(point) for point in (before, after) if point)
    if message.headroom:
        fields["Headroom"] = "; ".join(message.headroom)
    if message.incidents:
        first = message.incidents[0]
        fields["Rule"] = first.rule
        fields |= {k: v for k, v in (("Owner", first.owner), ("Ticket", first.ticket)) if v}
    return fields


def _build(point: BuildSize) -> str:
    return f"{point.version} ({point.commit[:10]})" if point.commit else point.version


def _sections(message: Message) -> list[str]:
    sections = []
    for title, rows in message.sections.items():
        runs = batches((f"• {row[:500]}" for row in rows), lambda row: len(escape(row)), _RUN)
        sections += ["\n".join(run if number else [title, *run]) for number, run in enumerate(runs)]
    if message.causes:
        sections.append("\n".join(["Why", *(f"• {cause[:700]}" for cause in message.causes)]))
    if message.suspects:
        lines = (f"• {suspect.text[:700]}" for suspect in message.suspects)
        sections.append("\n".join(["Suspects, which touch what moved", *lines]))
    if message.plan:
        summary, *steps = (line[:700] for line in message.plan)
        numbered = (f"{rank}. {step}" for rank, step in enumerate(steps, start=1))
        sections.append("\n".join(["What would shrink it", summary, *numbered]))
    if message.note:
        sections.append(message.note)
    if others := message.incidents[1:]:
        sections.append("\n".join(["Also", *(f"• {_also(each)}" for each in others)]))
    return sections


def _also(mention: Mention) -> str:
    return f"{mention.headline[:300]} {assignment_of(mention.owner, mention.ticket)}".strip()


def _plain(text: str, limit: int) -> dict[str, Any]:
    return {"type": "plain_text", "text": _fit(text, limit), "emoji": False}


def _fit(text: str, limit: int) -> str:
    """Measured after escaping, and never cut inside an entity."""
    escaped = escape(text)
    return escaped if len(escaped) <= limit else re.sub(r"&[a-z]*$", "", escaped[: limit - 1]) + "…"
