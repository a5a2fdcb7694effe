"""Many runs: planning a grid, carrying it out on workers, and reading the results back."""
