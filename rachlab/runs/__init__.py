"""One agent on one scenario with one seed: its plan, its execution and its folder."""
