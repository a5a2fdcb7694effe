from rachlab.cli import main

main()
