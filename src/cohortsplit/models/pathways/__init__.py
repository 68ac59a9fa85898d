"""From gene sets to one score for each pathway."""
