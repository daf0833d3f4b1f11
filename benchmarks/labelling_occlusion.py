"""Labelling accuracy as more and more is hidden, and how well the doubtful ranges cover the mistakes.

TAKEWRIGHT_DATA=FOLDER python benchmarks/labelling_occlusion.py
"""

import numpy as np
from real_data import data_folder, labelled_takes, spoiled_take

import takewright
from takewright.labelling.doubts import DOUBTFUL


def main() -> None:
    data = data_folder()
    print("| Hidden | Right | Wrong | Worst take, right | Labels doubted | Wrong labels doubted |\n" + "|---" * 6 + "|")
    for missing in (0, 0.1, 0.2, 0.3, 0.4):
        scores, doubted, caught = [], [], []
        for row in labelled_takes(data, "body"):
            made, _ = spoiled_take(data, row, missing)
            take = takewright.label(made.cloud, made.layout)
            frames, markers = np.nonzero(take.columns >= 0)
            scores.append(made.score(take))
            doubted.append(take.confidence[frames, markers] < DOUBTFUL)
            caught.append(doubted[-1][made.truth[frames, take.columns[frames, markers]] != markers])
        right, wrong = np.transpose(scores)
        shares = (np.concatenate(part).mean() for part in (doubted, caught))
        print(
            f"| {missing:.0%} | {right.mean():.2%} | {wrong.mean():.2%} | {right.min():.2%} |",
            *(f"{one:.1%} |" for one in shares),
        )


if __name__ == "__main__":
    main()
