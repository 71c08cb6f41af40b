"""Real servers on loopback for the tests and the benchmark: databases, a breakable network link and Sluice itself."""
