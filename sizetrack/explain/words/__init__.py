"""Findings become sentences, and sentences a summary. Nothing here looks at a build."""
