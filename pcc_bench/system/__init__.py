"""What differs between Windows and other systems: clocks, files, the console and processes."""
