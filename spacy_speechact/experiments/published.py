"""The mean macro-F1 that Mohiuddin, Nguyen and Joty (2019) report, on their own data."""

TABLE_5_CORPORA = ("QC3", "TA", "BC3", "MRDA")
# By model and vectors.
TABLE_5 = {
    ("svm", "conversational"): (16.96, 20.17, 17.20, 31.47),
    ("ffn", "conversational"): (48.29, 61.36, 39.58, 71.12),
    ("ffn", "sentence-encoder"): (50.80, 61.44, 47.67, 71.73),
    ("b-lstm", "random"): (50.25, 62.11, 45.08, 70.72),
    ("b-lstm", "ready-made"): (53.21, 63.23, 49.04, 72.23),
    ("b-gru", "conversational"): (60.50, 67.23, 55.45, 72.04),
    ("b-lstm", "conversational"): (61.01, 67.23, 55.32, 72.42),
    ("s-lstm", "conversational"): (56.70, 62.28, 52.31, 71.32),
    ("h-lstm", "conversational"): (60.76, 68.38, 57.17, 72.91),
    ("h-lstm-crf", "conversational"): (59.83, 68.10, 56.37, 72.77),
}

TABLE_6_CORPORA = ("QC3", "TA", "BC3")
# By model, then by recipe and percentage of target labels.
TABLE_6 = {
    "svm": {("transfer", 0): (17.78, 20.44, 17.85)},
    "ffn": {("transfer", 0): (46.91, 56.30, 46.74)},
    "s-lstm": {
        ("transfer", 0): (49.89, 62.52, 36.36),
        ("adversarial", 0): (43.36, 48.51, 42.05),
        ("merge", 50): (55.39, 67.79, 50.82),
        ("fine-tune", 50): (53.94, 66.07, 51.73),
        ("adversarial", 50): (60.20, 68.71, 57.97),
        ("merge", 100): (59.18, 66.93, 54.87),
        ("fine-tune", 100): (56.67, 67.41, 56.40),
        ("adversarial", 100): (61.15, 70.33, 59.19),
    },
    "b-lstm": {
        ("transfer", 0): (50.50, 65.47, 35.92),
        ("adversarial", 0): (47.39, 58.49, 32.86),
        ("merge", 50): (55.08, 68.99, 51.05),
        ("fine-tune", 50): (54.81, 68.43, 52.26),
        ("adversarial", 50): (58.57, 66.51, 54.39),
        ("merge", 100): (58.33, 70.12, 55.89),
        ("fine-tune", 100): (59.74, 69.87, 57.09),
        ("adversarial", 100): (60.60, 69.30, 60.12),
    },
    "h-lstm": {
        ("transfer", 0): (50.22, 64.43, 35.11),
        ("adversarial", 0): (46.53, 52.90, 31.36),
        ("merge", 50): (51.74, 69.09, 47.82),
        ("fine-tune", 50): (54.34, 69.16, 50.81),
        ("adversarial", 50): (60.19, 69.43, 58.39),
        ("merge", 100): (59.85, 70.40, 57.19),
        ("fine-tune", 100): (60.12, 70.96, 58.09),
        ("adversarial", 100): (63.10, 72.82, 60.38),
    },
    "h-lstm-crf": {
        ("transfer", 0): (50.83, 63.80, 34.45),
        ("adversarial", 0): (47.06, 61.58, 29.54),
        ("merge", 50): (50.92, 68.66, 48.58),
        ("fine-tune", 50): (54.97, 69.91, 51.42),
        ("adversarial", 50): (61.81, 70.34, 59.43),
        ("merge", 100): (59.53, 69.88, 56.04),
        ("fine-tune", 100): (59.95, 70.44, 57.17),
        ("adversarial", 100): (62.24, 73.04, 59.84),
    },
}
