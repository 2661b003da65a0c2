# Programs for the tests of spawning.
