from pathgen.datasets.alignment import span_records as span_records
