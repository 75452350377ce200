"""What a route does: its turns, stretches and stairs. Nothing here knows words or files."""
