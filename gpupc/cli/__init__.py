"""The `gpupc` command."""
