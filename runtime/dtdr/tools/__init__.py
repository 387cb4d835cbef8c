"""Tools, calls and demonstrations, and the sources that they come from."""
