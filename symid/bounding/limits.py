"""The sizes past which bounds take a coarser program, or are refused. See docs/bounds.md."""

UNKNOWNS = 200_000  # response types times strata
ENTRIES = 20_000_000  # of the program's matrix, or of the table of responses
ROWS = 1_000  # of one result
# A variable with more values is no covariate, and as the outcome of a mean needs a stated range.
COVARIATE_LEVELS = 20
OUTCOME_LEVELS = 10
