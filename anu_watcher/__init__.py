"""anu-watcher answers the mechanical questions about coding agents' pull requests."""
