"""Running a model over many inputs, and the folder of results that this makes."""
