"""Labelling accuracy as more and more is hidden, and how well the doubtful ranges cover the mistakes.

TAKEWRIGHT_DATA=FOLDER python benchmarks/labelling_occlusion.py
"""

import numpy as np
from real_data import data_folder, labelled_takes, spoiled_take
from tables import print_head, print_row

import takewright
from takewright.review.label_problems import DOUBTFUL, confidence_after


def main() -> None:
    data = data_folder()
    print_head("Hidden", "Right", "Wrong", "Worst take, right", "Labels doubted", "Wrong labels doubted")
    for missing in (0, 0.1, 0.2, 0.3, 0.4):
        scores, doubted, caught = [], [], []
        for row in labelled_takes(data, "body"):
            made, _ = spoiled_take(data, row, missing)
            take = takewright.label(made.cloud, made.layout)
            frames, markers = np.nonzero(take.columns >= 0)
            scores.append(made.score(take))
            doubted.append(confidence_after(take, [takewright.solve(take)])[frames, markers] < DOUBTFUL)
            caught.append(doubted[-1][made.truth[frames, take.columns[frames, markers]] != markers])
        right, wrong = np.transpose(scores)
        print_row(
            f"{missing:.0%}",
            *(f"{share:.2%}" for share in (right.mean(), wrong.mean(), right.min())),
            *(f"{np.concatenate(part).mean():.1%}" for part in (doubted, caught)),
        )


if __name__ == "__main__":
    main()
