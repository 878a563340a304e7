from distcat.cli.main import main

main()
