"""Where jobs run: workers, ranks, signals and devices."""
