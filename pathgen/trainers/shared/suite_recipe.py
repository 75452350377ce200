from pathgen.trainers.shared.recipes import suite_recipe as suite_recipe
