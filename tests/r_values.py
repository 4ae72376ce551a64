"""Values from R 4.2: pROC 1.18.0, epitools 0.5-10.1 and stats."""

# Each feature of the breast cancer data as the score for malignancy. Partial areas end at a false
# positive rate of 0.1, and "youden" holds the sensitivity and the specificity.
BREAST_CANCER = {
    "mean radius": {
        "auc": 0.93751651604,
        "delong": (0.917020670853, 0.958012361227),
        "partial": 0.0736760742033,
        "mcclish": 0.861453022122,
        "youden": (0.759433962264, 0.96918767507),
    },
    "mean texture": {
        "auc": 0.775824480736,
        "delong": (0.737145937812, 0.81450302366),
        "partial": 0.0113339675493,
        "mcclish": 0.533336671312,
        "youden": (0.754716981132, 0.717086834734),
    },
    "mean smoothness": {
        "auc": 0.722041646847,
        "delong": (0.680360556278, 0.763722737417),
        "partial": 0.0158332342371,
        "mcclish": 0.5570170223,
        "youden": (0.867924528302, 0.47619047619),
    },
    "worst concave points": {
        "auc": 0.966703662597,
        "delong": (0.952163464581, 0.981243860613),
        "partial": 0.0825051860367,
        "mcclish": 0.907922031772,
        "youden": (0.867924528302, 0.943977591036),
    },
}
SCREENING = {
    "auc": 0.96875,
    "delong": (0.938340545571, 0.999159454429),
    "partial": 0.075,
    "mcclish": 0.868421052632,
    "youden": (1, 0.875),
}

# Two features, the P value and the limits of the difference in AUC.
PAIRED_DELONG = [
    ("mean radius", "mean texture", 2.69563862534e-13, (0.118331824064, 0.205052246546)),
    ("mean texture", "mean smoothness", 0.0866490997934, (-0.00774150666434, 0.115307174441)),
    ("mean radius", "worst concave points", 0.0156053027772, (-0.0528452644551, -0.00552902865833)),
]

# TP, FN, FP and TN; Woolf's ratio and limits; Fisher's, which R finds only to about 1%; his P.
TWO_BY_TWO = [
    (
        (15, 5, 10, 70),
        [21, 6.2639213532, 70.4031827882],
        [19.9780900985, 5.5005461403, 87.0068120922],
        1.10030126878e-07,
    ),
    (
        (128, 22, 16, 134),
        [48.7272727273, 24.4886884591, 96.9568913992],
        [47.6582005748, 23.3467154902, 103.170446524],
        4.99479146681e-42,
    ),
    ((12, 0, 7, 31), None, [float("inf"), 8.91565454095, float("inf")], 4.15058853493e-07),
]

# Hits, cases, Wilson's limits, and Clopper and Pearson's.
PROPORTIONS = [
    (15, 20, (0.531299122381, 0.888138298592), (0.508954128292, 0.913428530899)),
    (70, 80, (0.784971979008, 0.93066442384), (0.782110865931, 0.938397903442)),
    (0, 12, (0, 0.242494006655), (0, 0.264648469397)),
    (12, 12, (0.757505993345, 1), (0.735351530603, 1)),
]

# The 13 BCG vaccine trials (Colditz and others, 1994), pooled by metafor 3.8. Each has the events
# and the non-events of the vaccinated, then those of the controls.
BCG = [
    (4, 119, 11, 128), (6, 300, 29, 274), (3, 228, 11, 209), (62, 13536, 248, 12619),
    (33, 5036, 47, 5761), (180, 1361, 372, 1079), (8, 2537, 10, 619), (505, 87886, 499, 87892),
    (29, 7470, 45, 7232), (17, 1699, 65, 1600), (186, 50448, 141, 27197), (5, 2493, 3, 2338),
    (27, 16886, 29, 17825),
]  # fmt: skip
POOLED = {
    "inverse variance": (0.64652780309, 0.59512854805, 0.70236623927),
    "Mantel–Haenszel": (0.62287402457, 0.57477032248, 0.67500362373),
    "Hartung–Knapp": (0.47464991352, 0.31599806648, 0.71295543963),
}
TAU2, I2, FIRST_WEIGHT = 0.33777203317, 0.926454777446, 0.04980074033

# GBSG2 at 1,825 days, from riskRegression 2022.11, survival 3.5 and dcurves: each value and its
# standard error. The risks are in tests/survival.
SURVIVAL = {
    "auc a": (0.65353636239, 0.027855064685),
    "auc b": (0.68902784613, 0.027742530706),
    "auc b − a": (0.03549148374, 0.014977679937),
    "brier a": (0.23117309975, 0.0073853267783),
    "c_index a": (0.64524467957, 0.016377381269),
}
KAPLAN_MEIER = (0.49164487029, 0.44579722367, 0.53581418857)  # with log–log limits
NET_BENEFIT = {0.3: 0.24744225852, 0.5: 0.15582638689}
