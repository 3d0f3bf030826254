"""The release. The build reads it from here too."""

VERSION = "0.2.0"
