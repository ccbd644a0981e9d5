"""Rule 1."""
