"""`python -m dtdr`."""

from dtdr.cli.main import main

main()
