"""A number for each sample, such as a drug response or an age."""
