from kireme.cli import main

main()
