"""One file a trainer: its limits, its recipe and what is peculiar to it. Each defines `TRAINER`."""
