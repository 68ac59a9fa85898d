"""A weighted sum of linear fits, for any outcome that gives residuals to fit them to."""
