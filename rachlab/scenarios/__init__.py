"""The models that agents run on, their presets and their schemas."""
