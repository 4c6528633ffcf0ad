"""Drawing instances and states, for the families' pictures to build on."""
