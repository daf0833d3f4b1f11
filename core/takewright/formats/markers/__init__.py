"""Marker files of any format, chosen by their suffix."""
