"""A server's lists of tools, resources and prompts, and how they are kept up to date."""
