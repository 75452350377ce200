from pathgen.scoring.score import leaderboard as leaderboard
from pathgen.scoring.score import write_leaderboard as write_leaderboard
