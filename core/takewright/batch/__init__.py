"""From capture files to finished files: one take, or a day's shoot in parallel."""
