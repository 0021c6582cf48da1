"""The public faces of the packages below."""
