"""Whether each interval held the true value, and whether each test rejected."""

import numpy as np


def record(outcomes, checks, only):
    for name, check in checks.items():
        if only and name not in only:
            continue
        found = check()
        if np.isnan(found).any():
            outcomes[name].append(np.nan)
        elif name.startswith("test"):
            outcomes[name].append(found < 0.05)
        else:
            outcomes[name].append(found[0] - 1e-9 <= found[2] <= found[1] + 1e-9)


def both_checks(name, estimate, true, test):
    return {
        name: lambda: (estimate.low, estimate.high, true),
        f"test: {name}": lambda: test.p_value,
    }
