"""The one answer to "may this ship?", for a file, for a candidate and for a release."""
