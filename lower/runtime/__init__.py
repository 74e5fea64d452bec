"""What compiled code needs while it runs. Nothing here imports the compiler."""
