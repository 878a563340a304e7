"""What every learning command shares: keyed steps, guards and publishing."""
