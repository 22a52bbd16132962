"""From the words of a command to a checked config."""
