"""Houses: scans, their geometry and where their files are. No words."""
