"""Find the face in a scan and turn it frontal."""
