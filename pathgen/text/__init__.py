"""Reading anybody's English: its words, what they claim, and where on a route they belong."""
