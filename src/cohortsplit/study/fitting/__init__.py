"""From a study's settings to the models that it trains."""
