from anu_watcher.cli import main

main(prog_name="anu-watcher")
