"""Reading the world: the workspace, worktrees, git remotes and GitHub."""
