"""A stand-in for Slack's incoming webhooks that enforces the documented limits and SDK models."""

import json
import re

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block

from tests.support.loopback import Loopback

SECRET_PATH = "/services/T000/B000/very-secret"


class Slack(Loopback):
    def __init__(self):
        self.messages, self.posts = [], []
        self.replies = []  # given first, one for each request; "stall" never answers

    @property
    def webhook(self):
        return self.url + SECRET_PATH

    @property
    def texts(self):
        return [message["text"] for message in self.messages]

    def answer(self, request):
        if request.command == "GET":
            return request.reply(200, b"<html>Slack API</html>")
        body = request.rfile.read(int(request.headers["Content-Length"]))
        self.posts.append((dict(request.headers), body))
        if self.replies:
            reply = self.replies.pop(0)
            return self.closing.wait(120) if reply == "stall" else request.reply(*reply)
        if request.path == "/plain":
            return request.reply(204)
        if request.path != SECRET_PATH:
            return request.reply(302, headers={"Location": "/"})
        message = json.loads(body)
        if not message.get("text"):
            return request.reply(400, b"no_text")
        if breaches(message):
            return request.reply(400, b"invalid_blocks")
        self.messages.append(message)
        return request.reply(200, b"ok")


def breaches(message):
    blocks = message.get("blocks", [])
    texts = [(message["text"], 40_000)]
    found = ["too many blocks"] * (len(blocks) > 50)
    for block in blocks:
        fields = block.get("fields", [])
        found += ["too many fields"] * (len(fields) > 10)
        found += ["a button"] * (block["type"] == "actions")  # Slack would show a warning
        texts += [(field["text"], 2000) for field in fields]
        if "text" in block:
            text = block["text"]["text"]
            if block["text"]["type"] == "mrkdwn":
                found += ["not verbatim"] * (not block["text"].get("verbatim"))
                text = re.sub(r"<(https?://[^<>|\s]+)\|([\w ]+)>", r"(\1 \2)", text)
            texts.append((text, 150 if block["type"] == "header" else 3000))
    found += [f"length {len(text)}" for text, most in texts if not 0 < len(text) <= most]
    found += _sdk_objections(blocks)
    return found + ["unescaped" for text, _ in texts if re.search(r"[<>]|&(?!amp;|lt;|gt;)", text)]


def _sdk_objections(blocks):
    """Slack's own models must read each block, find it valid and give it back whole."""
    try:
        return [
            "not as the SDK has it" for block in blocks if Block.parse(block).to_dict() != block
        ]
    except (SlackObjectFormationError, AttributeError, TypeError) as error:
        return [str(error)]
