from takewright.labelling.learning import learn_layout as learn_layout
