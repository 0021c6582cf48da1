"""What backs an answer: derivations, counterexamples and verification."""
