"""Models: configs, presets and the trained classifiers that they build."""
