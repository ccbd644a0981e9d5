"""What the watcher keeps, in SQLite."""
