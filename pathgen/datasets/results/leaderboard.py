from pathgen.scoring.leaderboard import leaderboard as leaderboard
from pathgen.scoring.leaderboard import write_leaderboard as write_leaderboard
