"""The criteria that have names: adjustment, the front door, and instruments."""
