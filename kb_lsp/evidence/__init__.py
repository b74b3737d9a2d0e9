"""Anchors, checked against git. It only reads: nothing fetches, writes, or runs what a repository names."""
