"""Each module brings the database from the schema before it to its own. A released one never changes: add another."""
