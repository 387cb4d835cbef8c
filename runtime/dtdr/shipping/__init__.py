"""Offline installs: `pack` builds the folder, and `install` runs from it on the device."""
