"""What every layer shares: array helpers, errors, memory, threads and progress."""
