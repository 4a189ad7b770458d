"""The plain path takes any number of classes, and is the oracle of the fast one."""
