"""`python -m stridescope` is the command."""

from ._program import main

main()
