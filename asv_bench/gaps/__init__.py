"""Every method and interface on awkward tables, to find the slowest."""
