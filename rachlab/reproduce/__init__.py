"""Every result of both papers, and ours beyond them, from real runs."""
