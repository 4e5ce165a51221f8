"""Each byte of a difference is posted to the ledger, under the first kind that fits it."""
