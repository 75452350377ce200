"""What the trainers share: `Target` and `Trainer`, `export`, `check` and the recipes."""
