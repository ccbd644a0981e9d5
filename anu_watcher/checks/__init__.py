"""The steps of a pass. Each gathers the facts for a rule, asks it, and posts its answer on the board."""
