"""critlab's judges inside other tools, and other tools' results inside critlab."""
