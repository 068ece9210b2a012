"""What is measured on a registered face."""
