"""Language models: loading, adapting, scoring and asking them."""
