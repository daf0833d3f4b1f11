"""From the posterior of the encoder to joints of least energy, and from those to a skeleton."""
