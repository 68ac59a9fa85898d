"""Models of two classes or several. `cohortsplit.classifiers` lists the public ones."""
