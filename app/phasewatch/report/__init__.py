"""A comparison as Markdown, terminal text or JSON."""
