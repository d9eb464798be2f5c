from hran.cli import main

main()
