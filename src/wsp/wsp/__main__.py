from wsp.cli.main import main

main()
