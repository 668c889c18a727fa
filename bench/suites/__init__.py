"""Each module has `run(bench)`, and leaves out the rows whose peer or device is absent."""
