"""The sizes past which nested models are refused. docs/nested-models.md explains them."""

LISTED_DISTRICT = 40
INTRINSIC_SETS = 40_000
# The Moebius formula has up to 3 ** size terms in a district of binary variables.
FITTED_DISTRICT = 12
TERMS = 1_000_000
LEVELS = 2_000  # of a variable in such a formula
PARAMETERS = 4_096  # of one district, where they are found or differentiated together
DERIVATIVES = 20_000_000  # entries of one Jacobian
CELLS = 5_000_000
TESTED_CELLS = 4_096  # in the table behind one Verma constraint
SEARCHED_VARIABLES = 40
INEQUALITY_VERTICES = 100
