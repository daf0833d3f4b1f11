"""What comes after a solve: feet, retargeting, gaps, spikes, filters and props. No input is ever altered."""
