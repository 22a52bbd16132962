"""Which rows are for training, validation and test, and how test rows are kept unseen."""
