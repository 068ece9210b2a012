"""The Inspect workspace: registration stage by stage, problems and corrections."""
