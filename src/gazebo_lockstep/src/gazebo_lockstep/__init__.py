"""A Gazebo plugin that advances the world on request, and its Python client."""
