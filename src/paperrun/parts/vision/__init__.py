"""Image classifiers, frozen vision models, and geometry on masks."""
