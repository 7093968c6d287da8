"""Snapshots, which show a reviewer what a change does to the output."""
