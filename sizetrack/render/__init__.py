"""Each document is laid out once, as blocks, which writers turn into text, Markdown or HTML."""
