"""What a job tells of itself: its result, provenance, log and trackers."""
