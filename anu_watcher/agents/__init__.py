"""Starting a coding agent on an order, and what it tells the watcher. All of it may run as the agents' account."""
