"""What each test did."""
