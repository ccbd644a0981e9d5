"""What the watcher writes and sends."""
