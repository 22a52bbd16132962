"""From configs to jobs: single runs, sweeps, studies and searches."""
