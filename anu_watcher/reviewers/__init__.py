"""Turns a review bot's comment into severity, prose and code."""
