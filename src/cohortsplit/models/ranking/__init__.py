"""Statistics by which genes are ranked."""
