"""Shows that a listing is right without a GPU. Start at `pipeline`."""
