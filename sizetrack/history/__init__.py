"""A package's whole history, from the directories of its files: no server and no database."""
