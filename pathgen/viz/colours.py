"""Colours that the colour-blind tell apart. Numbers and dashes repeat what they say."""

# Okabe and Ito's, without the yellow, which is unreadable as text.
LEGS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
# Black, then dark ones of Paul Tol's.
AGENTS = ("#000000", "#882255", "#332288", "#999933")
INK = "#222222"
GRAPH = "#9A9A9A"
