from phrasespace.cli import main

main()
