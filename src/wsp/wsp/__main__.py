"""`python -m wsp`"""

from wsp.cli.main import main

main()
