"""The local web page and its JSON API: a thin layer over `weedscout.project`."""
