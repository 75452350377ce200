from pathgen.cli.command import Command as Page  # noqa: F401  MOVED
