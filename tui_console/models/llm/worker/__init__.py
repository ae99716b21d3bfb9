"""The process that litellm runs in."""
