"""The first step of a pass: all the reading. There is a module for each rule's facts, and `snapshot.py` joins them."""
