from reach_sandbox.cli import main

main()
