from pathgen.text.mentions import AROUND as AROUND
