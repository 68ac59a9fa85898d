"""The built-in models of each kind of outcome, and what they share."""
