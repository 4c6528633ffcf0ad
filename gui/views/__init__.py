"""Pictures of states and trials."""
