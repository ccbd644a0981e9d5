"""Plumbing: files, child processes, git, HTTP and the log."""
