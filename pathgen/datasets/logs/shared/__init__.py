"""What the formats of pose logs share."""
