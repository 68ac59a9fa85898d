"""A study's models on new samples."""
