"""The whole study on the demo houses, for an agent that listens and one that does not."""

import pathgen

twins = pathgen.pairs("demo", n=200, style="precise", instructions=1)
swapped = pathgen.ablate(twins, "swap")

for agent in "rules", "side-blind":
    # Your own agent would load files from `pathgen ablate --suite`, and write results files.
    results = {
        "original": pathgen.baseline(agent, twins),
        "swap": pathgen.baseline(agent, swapped),
    }
    diagnosis = pathgen.diagnose(results, on=twins)
    print(f"## {agent}\n\n{pathgen.diagnosis_table(diagnosis, 'markdown')}\n")
