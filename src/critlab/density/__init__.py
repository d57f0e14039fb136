"""What text costs as an image, and whether it is still read right."""
