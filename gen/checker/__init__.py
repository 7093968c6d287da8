"""Shows that a listing is right without a GPU. Generating never imports this package."""
