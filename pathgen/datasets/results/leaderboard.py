from pathgen.scoring.score import leaderboard as leaderboard
