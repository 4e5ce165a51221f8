"""What pages and API both show, asked once so that they cannot disagree."""
