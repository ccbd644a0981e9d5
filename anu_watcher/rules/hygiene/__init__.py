"""Rule 3, PR_DIFF_HYGIENE_GUARD: a runtime-code PR carries no work artifacts, and an artifact PR no code."""
