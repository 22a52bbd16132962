"""From run directories to groups, intervals and verdicts."""
