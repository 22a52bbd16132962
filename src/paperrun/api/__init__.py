"""What `import paperrun` offers: the command line's words in, and objects or exceptions out."""
