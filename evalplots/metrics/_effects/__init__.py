"""Odds, risk, rate and hazard ratios."""
