"""The report's blocks for other media: a Word file, figures for print, and a notebook."""
