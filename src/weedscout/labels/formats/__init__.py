"""One module a label format. Each has `find(listing)` for its files and `read` for them."""
