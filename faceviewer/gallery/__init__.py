"""Enrolled people: the gallery file, enrolment and search."""
