"""One module a label format. Each has `find`, for its files, and `read`."""
