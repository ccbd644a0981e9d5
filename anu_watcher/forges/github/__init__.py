"""GitHub as a source of pull requests."""
