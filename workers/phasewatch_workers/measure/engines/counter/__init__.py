"""Our own Valgrind tool, whose source is in tool/. It can do all that an engine can."""
