from pathgen.trainers.shared.target import Trainer as Trainer
