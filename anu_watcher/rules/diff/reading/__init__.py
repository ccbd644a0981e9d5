"""Reads a file's two versions, and finds the statements that differ. Comments and formatting are no difference."""
