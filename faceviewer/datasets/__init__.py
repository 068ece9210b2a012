"""Find scans and label them: folders, manifests, known databases and the demo."""
