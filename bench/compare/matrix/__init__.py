"""The cells of the `matrix` suite. `cells` lists them, and `contest` says what each provides."""
