"""Follow agents' transcripts as they grow, and read the ones that came before."""
