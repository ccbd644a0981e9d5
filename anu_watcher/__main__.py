from anu_watcher.cli import main

main()
