"""The release, for the build and for stored runs. Reading it from package metadata would slow each start."""

VERSION = "0.1.0"
