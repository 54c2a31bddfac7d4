"""The queue, the locks and the lives of the workers."""
