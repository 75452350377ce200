from pathgen.world.geometry import degrees_problem as degrees_problem
