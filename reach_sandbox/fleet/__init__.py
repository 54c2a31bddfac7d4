"""The same requests on many hosts. Celery only carries them: each host decides and remembers."""
