from critlab.cli import main

main(prog_name="critlab")
