"""The one judge of a change, for a reviewer's suggestion and for a pushed fix alike."""
