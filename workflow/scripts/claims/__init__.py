"""The claims table: each checkable statement of the sources, and a computed verdict."""
