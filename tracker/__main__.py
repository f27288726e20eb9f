from barnface.cli.main import main

main()
