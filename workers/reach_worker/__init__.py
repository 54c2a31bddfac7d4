"""What runs beside a job: the worker loop, confinement and limits."""
