from fceval_core.cli import main

main()
