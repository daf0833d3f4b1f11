"""Follows one actor through frames that come one at a time. It starts in `follower`."""
