"""The statistical face model: fitting it, using it and sampling faces from it."""
