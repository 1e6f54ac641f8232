"""Record each commit once, and turn it into a memory."""
