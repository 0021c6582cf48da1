"""From an expression to a contraction plan, and from the plan to numbers."""
