"""The look of the screen, and the choice of model and role."""
