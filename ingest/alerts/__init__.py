"""Messages, and their delivery to Slack and to a signed webhook."""
