"""Reads what review bots write.

`bots` describes each bot, and `roster` says which are trusted. `formats` takes one finding apart, and `posts` a whole
review or comment. Bots change their markup without notice, so it is read by meaning, and doubt goes to the chair.
"""
