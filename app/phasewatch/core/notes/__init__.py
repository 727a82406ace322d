"""Notes: the sentences in a report about how far its numbers can be trusted."""
