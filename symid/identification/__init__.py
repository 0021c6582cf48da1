"""From a query to a short expression, by fixing."""
