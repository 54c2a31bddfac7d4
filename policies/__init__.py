"""The casbin model, the shipped policies and what is known about programs."""
