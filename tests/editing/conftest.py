import numpy as np
import pytest

import takewright
from takewright.editing import solving
from takewright.editing.session import Labels, Session


@pytest.fixture(scope="session")
def labelled_session():
    """Three seconds of the demo with their true labels, so that these tests do not depend on the labeller."""
    made = takewright.demo_take(seconds=3, rate=60)
    count = len(made.layout.markers)
    columns = np.full((len(made.truth), count), -1)
    frames, worn = np.nonzero(made.truth >= 0)
    columns[frames, made.truth[frames, worn]] = worn
    sure = (columns >= 0).astype(np.float32)
    take = takewright.LabelledTake(made.cloud, made.layout, made.layout.markers, ("",) * count, columns, sure)
    return Session(made.cloud, Labels(take, np.zeros(columns.shape, bool), np.zeros(made.truth.shape, bool)))


@pytest.fixture(scope="session")
def solved_session(labelled_session):
    return solving.solve_whole(labelled_session, labelled_session.span)
