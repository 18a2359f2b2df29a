# Most cases wait for the garbage collector or for a rescue to settle.
jobs=12
