"""The documents, and the facts that need nothing but them. It imports no other part."""
