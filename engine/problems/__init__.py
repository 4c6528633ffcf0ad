"""What is counted: instances as plain data, and the models that weigh their states."""
