"""The last step of a pass: all the writing. `outcome.py` commits a decision together with its deliveries."""
