"""From files of predictions to the samples that they may be judged on."""
