"""The release of perfgate, which each report names as its runner."""

VERSION = "0.1.0"
