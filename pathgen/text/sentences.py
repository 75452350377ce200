from pathgen.text.words import Span as Span
